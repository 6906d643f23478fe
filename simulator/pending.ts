import { normalizePod } from "../producers/normalize/pod.ts";
import { textAt } from "../producers/normalize/raw.ts";
import type { State } from "../projections/state.ts";
import { workloadOf } from "../projections/waste.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { describeVerdict } from "../schemas/reasons/wording.ts";
import { subjectKey } from "../schemas/verdicts.ts";
import { isCounted } from "./meter.ts";
import { conditionOf } from "./world/api/facts.ts";
import type { Pod } from "./world/api/objects.ts";
import type { World } from "./world/world.ts";

export interface PendingPod {
  name: string;
  /** Such as `Deployment shop/cart`. */
  workload: string;
  reason: string;
  message: string;
}

/** For a pod on which Kerf has given no verdict. */
function schedulersWord(pod: Pod): Pick<PendingPod, "reason" | "message"> {
  const gates = pod.spec.schedulingGates?.map((gate) => textAt(gate, "name")) ?? [];
  if (gates.length > 0)
    return { reason: "SchedulingGated", message: `It waits for the scheduling gate ${gates.join(" and ")}.` };
  return conditionOf(pod, "PodScheduled")?.reason === "Unschedulable"
    ? { reason: "Unschedulable", message: "The scheduler has found no node for it, and Kerf has yet to judge it." }
    : { reason: "NotTried", message: "No scheduler has tried it, and Kerf launches only for pods that one has." };
}

/** The pods that have no node, and why. `state` is the controller's, which may be down. */
export function pendingPodsOf({ cluster, time }: World, state: State | undefined): PendingPod[] {
  const unbound = cluster.pods.all().filter((pod) => !pod.spec.nodeName && isCounted(pod));
  return unbound.map((raw) => {
    const pod = normalizePod(raw);
    const name = keyOf(pod);
    const verdict = state?.verdicts.get(subjectKey({ kind: "Pod", name }))?.verdict;
    const why = verdict
      ? { reason: verdict.reason.kind, message: describeVerdict(verdict, time.nowMs) }
      : schedulersWord(raw);
    return { name, workload: workloadOf(pod), ...why };
  });
}
