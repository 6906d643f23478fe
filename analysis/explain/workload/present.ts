/** Where a workload's pods are, and what they cost. */
import type { State } from "../../../projections/state.ts";
import type { WorkloadAccount } from "../../../schemas/accounts.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isFinished, isReleased, isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import { describeVerdict } from "../../../schemas/reasons/wording.ts";
import type { Judged } from "../../decide.ts";
import { groupBy } from "../../groups.ts";
import { plannedIn } from "../../plan.ts";
import { accountedNode, machineUnder, perHourOf, podCostsIn, totalOf } from "../costs.ts";

type Status = WorkloadAccount["pods"][number]["status"];

/** What needs a look comes first. */
const ORDER: readonly Status[] = ["Pending", "Starting", "Surging", "Terminating", "Ready", "Failed", "Succeeded"];

function statusOf(pod: Pod): Status {
  const { phase, nodeName, ready } = pod.status;
  if (phase === "Succeeded" || phase === "Failed") return phase;
  if (isTerminating(pod)) return "Terminating";
  if (nodeName === undefined) return "Pending";
  if (isReleased(pod)) return "Surging";
  return ready ? "Ready" : "Starting";
}

export const isPending = (pod: Pod): boolean => statusOf(pod) === "Pending";

export function presentOf(state: State, judged: Judged, pods: readonly Pod[]) {
  const costOf = podCostsIn(state);
  const live = pods.filter((pod) => !isFinished(pod));
  const bound = live.filter(({ status }) => status.nodeName !== undefined);
  const bought = plannedIn(judged.commands.filter(({ type }) => type === "Provision"));
  const claims = new Map(bought.flatMap(({ claim, pods: keys }) => keys.map((key) => [key, claim])));
  function whyPending(name: string): string {
    const [claim, verdict] = [claims.get(name), judged.verdictOn({ kind: "Pod", name })];
    if (claim !== undefined) return `It fits no node, so Kerf would launch ${claim} for it now.`;
    return verdict ? describeVerdict(verdict, state.nowMs) : "kube-scheduler has not given up on it.";
  }
  const rows = pods.map((pod) => ({
    name: keyOf(pod),
    node: pod.status.nodeName,
    status: statusOf(pod),
    costPerHour: perHourOf(costOf(pod)),
    message: isPending(pod) ? whyPending(keyOf(pod)) : undefined,
  }));
  const nodes = [...groupBy(bound, (pod) => machineUnder(state, pod))].flatMap(([machine, own]) => {
    const costPerHour = costOf(own[0]) === undefined ? undefined : totalOf(own.map(costOf)).costPerHour;
    return machine ? accountedNode(machine, judged.verdictOn(machine.subject), { pods: own.length, costPerHour }) : [];
  });
  return {
    podCount: live.length,
    pendingPodCount: live.filter(isPending).length,
    ...totalOf(bound.map(costOf)),
    unpricedPodCount: bound.filter((pod) => costOf(pod) === undefined).length,
    pods: rows.sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status)),
    nodes: nodes.sort((a, b) => (b.costPerHour ?? 0) - (a.costPerHour ?? 0)),
  };
}
