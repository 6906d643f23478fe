import type { State } from "../../projections/state.ts";
import type { PodAccount } from "../../schemas/accounts.ts";
import type { Command } from "../../schemas/commands/index.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { keyOf, splitKey } from "../../schemas/objects/common.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { describeRejection } from "../../schemas/reasons/rejection-wording.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import type { Event } from "../../schemas/records.ts";
import type { Repack } from "../../schemas/repack.ts";
import { formatDuration, formatTimeNear, SECOND } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import { workloadPath, workloadTitle, type WorkloadName } from "../../schemas/workload-name.ts";
import type { Judged } from "../decide.ts";
import { formatRate } from "../money.ts";
import { namesInCommand, namesInEvent } from "../mentions.ts";
import { plannedIn } from "../plan.ts";
import { Sieve } from "../sift.ts";
import type { Moment } from "../source.ts";
import { summarizeEvent } from "../summaries.ts";
import { workloadsOf } from "../workloads.ts";
import { machineUnder, perHourOf, podCostsIn } from "./costs.ts";
import { editableFor } from "./editable.ts";
import { explanation, judgementOf, type Explanation, type Step, type Topic } from "./explanation.ts";
import { influencesOnPods } from "./influences.ts";
import { judge } from "./judge.ts";
import { KarpenterTrail } from "./karpenter.ts";
import { accountOf } from "./launch.ts";
import { remediesFor } from "./remedies.ts";
import { PlanFinder, proposedPlan } from "./repack.ts";
import { Trail } from "./trail.ts";
import { departureOf } from "./workload/index.ts";

const POD_TOPICS: Partial<Record<Event["type"], Topic>> = {
  PodAdded: "launch",
  PodBound: "launch",
  PodRemoved: "gone",
};

/** A StatefulSet's pods follow one another under one name, and only the last one's steps are causes. Advice is none. */
function podCauses(steps: readonly Step[]): Step[] {
  const since = steps.findLastIndex(({ summary }) => summary.startsWith("PodAdded"));
  return steps
    .slice(Math.max(since, 0))
    .filter(({ topic }) => ["launch", "decision", "eviction", "gone"].includes(topic))
    .filter(({ summary }) => !summary.startsWith("Advice"));
}

/** A surge, and an eviction that was refused, leave a pod running. */
const isEnding = ({ summary, outcome }: Step): boolean =>
  /^Command: (EvictPod|DeletePod|ForceOutPod) /.test(summary) && outcome?.result !== "failed";

function poolsIn({ reason }: Verdict): Explanation["nodePools"] {
  if (reason.kind !== "NoInstanceType") return [];
  return reason.pools.map(({ pool, rejection, obstacle }) => ({
    name: pool,
    reason: (rejection ?? obstacle)?.kind ?? "",
    message: rejection ? describeRejection(rejection) : (obstacle?.detail ?? ""),
  }));
}

function whereItIs(state: State, judged: Judged, pod: Pod): Pick<Explanation, "message" | "notes"> {
  const { nodeName, phase, boundAtMs } = pod.status;
  if (nodeName === undefined) {
    const waits = "Kerf launches only for pods that kube-scheduler has tried and found no node for";
    return {
      message: isFinished(pod) ? `It ended as ${phase} without a node.` : `It has no node. ${waits}.`,
      notes: [],
    };
  }
  const since = boundAtMs === undefined ? "" : ` at ${formatTimeNear(boundAtMs, state.nowMs)}`;
  const notes = [];
  if (!isWorkload(pod)) notes.push("As a DaemonSet's or a static pod, it neither holds its node nor moves its clock.");
  else if (isFinished(pod)) notes.push("It has finished, and holds its node no longer.");
  else
    notes.push(
      `It keeps its node from being empty${pod.resetsClock === false ? ", but does not move its clock" : ""}.`,
    );
  const verdict = judged.verdictOn({ kind: "Node", name: nodeName });
  if (verdict) notes.push(`The verdict on the node is ${verdict.verdict}: ${describeVerdict(verdict, state.nowMs)}`);
  return {
    message: `It was bound to ${nodeName}${since}, and is ${isTerminating(pod) ? "terminating" : phase}.`,
    notes,
  };
}

function accountOfPod(state: State, name: string, lastSeen: Pod | undefined, lastNode: string | undefined): PodAccount {
  const pod = state.pods.get(name);
  const known = pod ?? lastSeen;
  return {
    node: pod ? pod.status.nodeName : lastNode,
    nodePool: pod && machineUnder(state, pod)?.poolName,
    workloads: known ? workloadsOf(known) : [],
    costPerHour: pod && perHourOf(podCostsIn(state)(pod)),
  };
}

const accountNotes = ({ costPerHour, workloads }: PodAccount): string[] => [
  ...(costPerHour === undefined ? [] : [`Its requests cost ${formatRate(costPerHour)}.`]),
  ...workloads.slice(0, 1).map((each) => `It belongs to ${workloadTitle(each)}: see explain ${workloadPath(each)}.`),
];

/** As its workload's explanation tells it. */
async function departureNotes(moment: Moment, workload: WorkloadName | undefined, name: string, atMs: number) {
  const departure = workload && (await departureOf(moment, workload, name, atMs));
  if (!departure) return [];
  const { successor, to, seconds } = departure.pod;
  const ready = seconds ? `, and was ready ${formatDuration(seconds * SECOND)} after it left` : "";
  const landing =
    successor === undefined || to === undefined ? [] : [`Its successor ${successor} landed on ${to}${ready}.`];
  return [departure.cause.message, ...landing];
}

export async function explainPod(moment: Moment, name: string): Promise<Explanation> {
  const { state } = moment;
  const subject = { kind: "Pod", name } as const;
  const nodeName = state.pods.get(name)?.status.nodeName;
  const judged = judge(moment, nodeName === undefined ? subject : { kind: "Node", name: nodeName });
  const isFor = ({ pods }: PlannedNode) => pods.includes(name);
  const isMoved = ({ moves }: Repack) => moves.some(({ pod }) => pod === name);
  const sieve = new Sieve([splitKey(name).name]);
  const plans = new PlanFinder(isMoved, sieve);
  const trail = new Trail(sieve);
  const karpenter = new KarpenterTrail();
  let eviction: Command | undefined;
  let launch: PlannedNode | undefined;
  let lastSeen: Pod | undefined;
  let removal: { seq: number; atMs: number; nodeName?: string } | undefined;
  for await (const records of moment.sift(sieve)) {
    for (const record of records) {
      const isMine = namesInEvent(record)[0] === name;
      if (isMine) karpenter.add(record, false);
      if (!moment.isRecorded) continue;
      if (isMine && record.type !== "KarpenterEventObserved")
        trail.note(record, POD_TOPICS[record.type] ?? "other", `${record.type} ${summarizeEvent(record)}`, "pod");
      if (isMine && record.type === "PodAdded") [eviction, lastSeen] = [undefined, record.data];
      if (isMine && record.type === "PodRemoved") removal = { ...record, nodeName: record.data.nodeName };
      if (record.type === "Decision" && !record.data.advice)
        launch = plannedIn(record.data.commands).find(isFor) ?? launch;
      if (record.type === "Decision")
        eviction = record.data.commands.find((command) => "pod" in command && keyOf(command.pod) === name) ?? eviction;
      plans.add(record);
      trail.follow(record, {
        command: (command) => namesInCommand(command).includes(name),
        subject: (each) => each.kind === "Pod" && each.name === name,
      });
    }
  }
  const proposed = plannedIn(judged.commands.filter(({ type }) => type === "Provision")).find(isFor);
  launch = proposed ?? launch;
  const plan = proposedPlan(judged.commands, isMoved) ?? plans.account;
  const pod = state.pods.get(name);
  const account = accountOfPod(state, name, lastSeen, removal?.nodeName);
  const [workload] = account.workloads;
  const common = {
    ...subject,
    pod: account,
    influences: pod ? influencesOnPods(state, judged, [pod], workload) : [],
    plan,
    history: trail.steps,
    causes: podCauses(trail.steps),
    karpenter: karpenter.accountOf(moment),
    launches: launch ? [accountOf(launch)] : [],
  };
  const verdict = judged.verdictOn(subject);
  if (verdict) {
    const judgement = {
      ...judgementOf(state, subject, verdict),
      ...(proposed && { message: `It fits no node, so Kerf would launch ${proposed.claim} for it now.` }),
    };
    const remedies = remediesFor(verdict, editableFor(state));
    return explanation(state, {
      ...common,
      ...judgement,
      notes: accountNotes(account),
      nodePools: poolsIn(verdict),
      remedies,
    });
  }
  if (pod) {
    const { message, notes } = whereItIs(state, judged, pod);
    return explanation(state, { ...common, message, notes: [...notes, ...accountNotes(account)] });
  }
  const from = removal?.nodeName ? ` from ${removal.nodeName}` : "";
  const message = removal
    ? `It has been gone${from} since ${formatTimeNear(removal.atMs, state.nowMs)} (record ${removal.seq}).`
    : "It is gone.";
  const departure = removal ? await departureNotes(moment, workload, name, removal.atMs) : [];
  const told = [...departure, ...accountNotes(account)];
  const step = podCauses(trail.steps).findLast(isEnding);
  // A plan that was only advised is not how it came to go.
  const gone = { ...common, gone: true, message, plan: plan?.status === "advice" ? undefined : plan };
  if (!eviction || !step) return explanation(state, { ...gone, notes: ["Kerf did not evict it.", ...told] });
  const [machine] = namesInCommand(eviction).filter((each) => each !== undefined);
  const deed = eviction.type === "ForceOutPod" ? "cleared it away" : "moved it off";
  const note = `Kerf ${deed} with command ${step.commandId ?? ""} (record ${step.seq}), to remove ${machine ?? "its node"}.${departure.length > 0 ? "" : " Explain that to see why."}`;
  return explanation(state, { ...gone, notes: [note, ...told], removedBy: "kerf" });
}
