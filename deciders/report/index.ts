import type { Machine } from "../../projections/machines.ts";
import { refOf } from "../../schemas/commands/common.ts";
import { actionKey, type Action, type CommandOf } from "../../schemas/commands/index.ts";
import { once } from "../../schemas/memo.ts";
import { differsFrom, type ConditionUpdate } from "../../schemas/objects/common.ts";
import { RemovalStep } from "../../schemas/removal.ts";
import { MINUTE, SECOND, wholeSeconds } from "../../schemas/values/time.ts";
import { gistOf, isAlert, subjectKey, type Reason, type Subject, type Verdict } from "../../schemas/verdicts.ts";
import { foreignness } from "../core/ownership.ts";
import type { Judgement, Pass } from "../pass.ts";
import { healthReport } from "./health.ts";
import { poolReport } from "./pool-status.ts";

/** Reports come behind commands, and a few at a time. */
const REPORTS_PER_PASS = 20;
const RUSH_PODS = 100;
/** A verdict that keeps changing is shown this often at most, and a clock that keeps moving is stamped so. */
const COALESCE_MS = 15 * SECOND;
/** A busy node goes round these all day, and each turn would cost the API server an Event and a patch. */
const ROUTINE_COALESCE_MS = 4 * MINUTE;
const ROUTINE = new Set<Reason["kind"]>(["NoCheaperOption", "NotEvaluated", "Queued", "Nominated", "BackOff"]);

function isRoutine({ verdict, reason, due }: Verdict): boolean {
  if (reason.kind === "ConsolidateAfter") return reason.occupied === true;
  const isPacing = verdict === "wait" && (reason.kind === "Budget" || reason.kind === "PodDisruptionBudget");
  return !due && (isPacing || ROUTINE.has(reason.kind));
}

/** Karpenter's conditions, each true once a removal has come as far as that step. */
const STAGES: [type: string, step: RemovalStep][] = [
  ["Drained", "volumes"],
  ["VolumesDetached", "terminate"],
  ["InstanceTerminating", "shutdown"],
];

function removalConditions({ removal }: Machine): ConditionUpdate[] {
  if (!removal) return [];
  const order = RemovalStep.options;
  const passed = STAGES.filter(([, step]) => order.indexOf(removal.step) >= order.indexOf(step));
  return [
    { type: "DisruptionReason", status: "True", reason: removal.reason.kind },
    ...passed.map(([type]) => ({ type, status: "True" as const, reason: type })),
  ];
}

function isRecent(pass: Pass, action: Action): boolean {
  const { action: last, outcome } = pass.state.attempts.get(actionKey(action)) ?? {};
  const areRoutine = [last, action].every((each) => each?.type === "ShowVerdict" && isRoutine(each.verdict));
  return outcome !== undefined && !pass.reached(outcome.atMs + (areRoutine ? ROUTINE_COALESCE_MS : COALESCE_MS));
}

/** The clock is kept on the claim as well, so that it outlives the log and Karpenter can take over from it. */
const claimReport = once((machine: Machine): CommandOf<"ReportClaim"> | null => {
  const { claim, clock, removal } = machine;
  if (!claim || foreignness(machine) || removal?.step === "release") return null;
  const conditions = removalConditions(machine).filter((update) => differsFrom(claim.conditions, update));
  const leftOver = ["DisruptionReason", "Drained", "VolumesDetached"].filter((type) => type in claim.conditions);
  const clear = removal || claim.deletedAtMs !== undefined ? [] : leftOver;
  const clockMs = clock?.lastPodEventAtMs;
  const hasMoved = clockMs !== undefined && wholeSeconds(clockMs) > (claim.lastPodEventAtMs ?? 0);
  if (!hasMoved && conditions.length + clear.length === 0) return null;
  return {
    type: "ReportClaim",
    claim: refOf(claim),
    conditions,
    clear,
    lastPodEventAtMs: hasMoved ? wholeSeconds(clockMs) : undefined,
  };
});

function uidOf({ state }: Pass, { kind, name }: Subject): string | undefined {
  if (kind === "Instance") return undefined;
  return (
    { Node: state.nodes, NodeClaim: state.claims, NodePool: state.pools, Pod: state.pods }[kind].get(name)?.uid ?? ""
  );
}

function isUnshown({ state }: Pass, { subject, verdict }: Judgement): boolean {
  const recorded = state.verdicts.get(subjectKey(subject));
  return recorded !== undefined && !recorded.shown && gistOf(recorded.verdict) === gistOf(verdict);
}

function verdictReport(pass: Pass, { subject, verdict }: Judgement, machine: Machine | undefined): Action | undefined {
  // A pod that is merely waiting for its node needs no Event.
  if (subject.kind === "Pod" && !isAlert(verdict)) return undefined;
  const uid = uidOf(pass, subject);
  if (uid === undefined || (machine && foreignness(machine)) || machine?.removal?.step === "release") return undefined;
  const report: Action = { type: "ShowVerdict", subject, uid, claim: machine?.claim && refOf(machine.claim), verdict };
  const startsRemoval = verdict.progress?.step === "drain" || verdict.progress?.step === "shutdown";
  return startsRemoval || !isRecent(pass, report) ? report : undefined;
}

/** The most pressing first. */
function* reportsOf(pass: Pass): Generator<Action | undefined> {
  // While a crowd of pods is about to land, the API server's time is better spent on binding them.
  const isRush =
    [...pass.expectedPods.values()].flat().filter((pod) => pod.status.nominatedNodeName !== undefined).length >
    RUSH_PODS;
  yield* pass.machines.map((machine) => healthReport(pass, machine)).filter(Boolean);
  for (const machine of pass.machines) {
    const report = isRush && !machine.removal ? null : claimReport(machine);
    if (report && (report.conditions.length + report.clear.length > 0 || !isRecent(pass, report))) yield report;
  }
  for (const pool of pass.state.pools.values()) {
    const report = poolReport(pass, pool);
    if (report && !isRecent(pass, report)) yield report;
  }
  const unshown = pass.verdicts.filter((judged) => isUnshown(pass, judged) && (!isRush || isAlert(judged.verdict)));
  if (unshown.length === 0) return;
  const machines = new Map(pass.machines.map((machine) => [machine.subject, machine]));
  for (const judgement of unshown) yield verdictReport(pass, judgement, machines.get(judgement.subject));
}

/** Tells the cluster what Kerf thinks, through Events and NodeClaim conditions. */
export function decideReports(pass: Pass): void {
  let issued = 0;
  for (const report of reportsOf(pass)) if (report && pass.want(report) && ++issued === REPORTS_PER_PASS) return;
}
