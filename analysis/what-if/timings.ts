/** How long pods and nodes took to come and go, which sets the pace of a simulated drain. */
import { startMsOf } from "../../deciders/core/services.ts";
import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import { workloadOf } from "../../projections/waste.ts";
import { instanceIdOf } from "../../schemas/objects/instance.ts";
import { isReady } from "../../schemas/objects/node.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { DEFAULT_SETTINGS, type WorldSettings } from "../../simulator/world/settings.ts";
import { groupBy } from "../groups.ts";
import type { Need } from "./needs.ts";

function medianOf(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined).sort((a, b) => a - b);
  return known[Math.floor(known.length / 2)];
}

/** A pod that started before the recording still says how long that took, unless it has been unready since. */
const startOf = ({ startMs, pod }: Need): number | undefined =>
  startMs ?? (pod.status.readyAtMs === undefined ? undefined : startMsOf(pod));

/** A simulation moves pods that the record left alone. Those start and stop as is usual in their workload. */
export function withUsualTimes(needs: readonly Need[]): Need[] {
  const usual = new Map(
    [...groupBy(needs, ({ pod }) => workloadOf(pod))].map(([workload, own]) => [
      workload,
      { startMs: medianOf(own.map(startOf)), stopMs: medianOf(own.map(({ stopMs }) => stopMs)) },
    ]),
  );
  return needs.map((need) => {
    const { startMs, stopMs } = usual.get(workloadOf(need.pod)) ?? {};
    return { ...need, startMs: need.startMs ?? startMs, stopMs: need.stopMs ?? stopMs };
  });
}

/** The nodes that were launched during a recording. */
export class Boots {
  /** From a claim to its Node, and from then until that is Ready. */
  readonly #registeringMs: number[] = [];
  readonly #readyingMs: number[] = [];
  readonly #unready = new Set<string>();

  /** Call it once the record has been folded. */
  note(state: State, { type, data }: Foldable): void {
    if (type === "NodeAdded") {
      const claimedAtMs = state.claims.in(instanceIdOf(data.providerId))[0]?.createdAtMs;
      if (claimedAtMs === undefined || data.createdAtMs === undefined) return;
      this.#registeringMs.push(data.createdAtMs - claimedAtMs);
      this.#unready.add(data.name);
    }
    if (!type.startsWith("Node")) return;
    for (const name of this.#unready) {
      const node = state.nodes.get(name);
      if (node && !isReady(node)) continue;
      this.#unready.delete(name);
      const [fromMs, untilMs] = [node?.createdAtMs, node?.conditions.Ready?.sinceMs];
      if (fromMs !== undefined && untilMs !== undefined) this.#readyingMs.push(Math.max(untilMs - fromMs, 0));
    }
  }

  /** Simulated nodes take as long as the median of these. */
  get settings(): Partial<WorldSettings> {
    const [bootMs, readyMs] = [medianOf(this.#registeringMs), medianOf(this.#readyingMs)];
    return {
      ...(bootMs !== undefined && { bootMs: Math.max(bootMs - DEFAULT_SETTINGS.bootJitterMs / 2, SECOND) }),
      ...(readyMs !== undefined && { readyMs }),
    };
  }
}
