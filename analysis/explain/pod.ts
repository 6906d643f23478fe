import type { State } from "../../projections/state.ts";
import type { Command } from "../../schemas/commands/index.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { keyOf, splitKey } from "../../schemas/objects/common.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { describeRejection } from "../../schemas/reasons/rejection-wording.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import type { Event } from "../../schemas/records.ts";
import type { Repack } from "../../schemas/repack.ts";
import { formatTimeNear } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { Judged } from "../decide.ts";
import { namesInCommand, namesInEvent } from "../mentions.ts";
import { plannedIn } from "../plan.ts";
import { Sieve } from "../sift.ts";
import type { Moment } from "../source.ts";
import { summarizeEvent } from "../summaries.ts";
import { explanation, judgementOf, type Explanation, type Step, type Topic } from "./explanation.ts";
import { judge } from "./judge.ts";
import { KarpenterTrail } from "./karpenter.ts";
import { accountOf } from "./launch.ts";
import { remediesFor } from "./remedies.ts";
import { PlanFinder, proposedPlan } from "./repack.ts";
import { Trail } from "./trail.ts";

const POD_TOPICS: Partial<Record<Event["type"], Topic>> = {
  PodAdded: "launch",
  PodBound: "launch",
  PodRemoved: "gone",
};

/** A StatefulSet's pods follow one another under one name, and only the last one's steps are causes. */
function podCauses(steps: readonly Step[]): Step[] {
  const since = steps.findLastIndex(({ summary }) => summary.startsWith("PodAdded"));
  return steps
    .slice(Math.max(since, 0))
    .filter(({ topic }) => ["launch", "decision", "eviction", "gone"].includes(topic));
}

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
  let gone = "It is gone.";
  for await (const records of moment.sift(sieve)) {
    for (const record of records) {
      const isMine = namesInEvent(record)[0] === name;
      if (isMine) karpenter.add(record, false);
      if (!moment.isRecorded) continue;
      if (isMine && record.type !== "KarpenterEventObserved")
        trail.note(record, POD_TOPICS[record.type] ?? "other", `${record.type} ${summarizeEvent(record)}`, "pod");
      if (isMine && record.type === "PodAdded") eviction = undefined;
      if (record.type === "PodRemoved" && record.data.key === name) {
        const from = record.data.nodeName ? ` from ${record.data.nodeName}` : "";
        gone = `It has been gone${from} since ${formatTimeNear(record.atMs, state.nowMs)} (record ${record.seq}).`;
      }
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
  const common = {
    ...subject,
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
    return explanation(state, { ...common, ...judgement, nodePools: poolsIn(verdict), remedies: remediesFor(verdict) });
  }
  const pod = state.pods.get(name);
  if (pod) return explanation(state, { ...common, ...whereItIs(state, judged, pod) });
  const step = trail.steps.findLast(({ topic }) => topic === "eviction");
  if (!eviction || !step)
    return explanation(state, { ...common, gone: true, message: gone, notes: ["Kerf did not evict it."] });
  const [machine] = namesInCommand(eviction).filter((each) => each !== undefined);
  const notes = [
    `Kerf moved it off with command ${step.commandId ?? ""} (record ${step.seq}), to remove ${machine ?? "its node"}. Explain that to see why.`,
  ];
  return explanation(state, { ...common, gone: true, message: gone, notes, removedBy: "kerf" });
}
