/** When each node was silent, as the API server had it. */
import { conditionOf } from "../world/api/facts.ts";
import type { Evidence } from "./evidence.ts";

export interface Silence {
  node: string;
  fromMs: number;
  /** Infinity while it lasts. */
  untilMs: number;
  /** Whether it ended with the kubelet's return, and not with the Node's. */
  returned: boolean;
}

/** The list grows as the run goes on. A node that falls silent because it is shutting down is not in it. */
export function watchSilences({ world }: Evidence): readonly Silence[] {
  const silences: Silence[] = [];
  const open = new Map<string, Silence>();
  world.cluster.nodes.onChange(({ after, object: { metadata } }) => {
    const { nowMs } = world.time;
    const ready = after && conditionOf(after, "Ready");
    const silence = open.get(metadata.name);
    if (silence && ready?.status !== "Unknown") {
      Object.assign(silence, { untilMs: nowMs, returned: after !== undefined });
      open.delete(metadata.name);
    } else if (!silence && ready?.status === "Unknown" && world.instance(metadata.name)?.state === "running") {
      const fromMs = Math.min(Date.parse(ready.lastTransitionTime ?? "") || nowMs, nowMs);
      const begun = { node: metadata.name, fromMs, untilMs: Infinity, returned: false };
      silences.push(begun);
      open.set(metadata.name, begun);
    }
  });
  return silences;
}
