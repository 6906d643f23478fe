import type { State } from "../../projections/state.ts";
import type { Workloads } from "../../schemas/api/explanations.ts";
import { isFinished } from "../../schemas/objects/pod.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { workloadPath } from "../../schemas/workload-name.ts";
import { podCostsIn, totalOf } from "../explain/costs.ts";
import { isPending } from "../explain/workload/present.ts";
import { workloadsIn, workloadsOf } from "../workloads.ts";

const LISTED = 500;

/** Those whose path holds every word of `search`, dearest first. A CronJob stands for its Jobs, unless they are searched for. */
export function workloadsView(state: State, search = ""): Workloads {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const costOf = podCostsIn(state);
  const rows = [...workloadsIn(state).values()].flatMap(({ workload, pods }) => {
    const outermost = pods.slice(0, 1).flatMap(workloadsOf)[0] ?? workload;
    const matches = (path: string) => words.every((word) => path.toLowerCase().includes(word));
    const isStoodFor = outermost.kind !== workload.kind && matches(workloadPath(outermost));
    if (isStoodFor || !matches(workloadPath(workload))) return [];
    const live = pods.filter((pod) => !isFinished(pod));
    return {
      ...workload,
      podCount: live.length,
      pendingPodCount: live.filter(isPending).length,
      nodeCount: new Set(live.flatMap(({ status }) => status.nodeName ?? [])).size,
      costPerHour: totalOf(live.map(costOf)).costPerHour,
    };
  });
  rows.sort((a, b) => b.costPerHour - a.costPerHour || b.podCount - a.podCount);
  return { at: formatTime(state.nowMs), count: rows.length, workloads: rows.slice(0, LISTED) };
}
