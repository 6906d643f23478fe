import { valueAt } from "../../producers/normalize/raw.ts";
import type { Step } from "../../schemas/scenario.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { find } from "../world/api/writes.ts";
import type { World } from "../world/world.ts";

/** Scales as an autoscaler would, `elapsedMs` after the wave's first step. Says nothing if nothing changes. */
export function playWave(world: World, wave: NonNullable<Step["wave"]>, elapsedMs: number): string | undefined {
  const { kind, name, replicas: low, upTo: high, period, lag } = wave;
  const height = (1 - Math.cos((2 * Math.PI * Math.max(elapsedMs - lag, 0)) / period)) / 2;
  const replicas = Math.round(low + (high - low) * height);
  const before = valueAt(find(world.cluster, wave), "spec", "replicas");
  world.scale(wave, replicas);
  return replicas === before ? undefined : `Scaled ${kind} ${name} to ${replicas}`;
}

/** As `kubectl rollout restart` does. */
export function playRollout(world: World, ref: NonNullable<Step["rollout"]>): string {
  const annotations = { "kubectl.kubernetes.io/restartedAt": formatTime(world.time.nowMs) };
  world.patch(ref, { spec: { template: { metadata: { annotations } } } });
  return `Deployed ${ref.kind} ${ref.name} again`;
}
