import type { Machine } from "../projections/machines.ts";
import { refOf } from "../schemas/commands/common.ts";
import { actionKey, type Action } from "../schemas/commands/index.ts";
import { differsFrom, type ConditionUpdate } from "../schemas/objects/common.ts";
import { RemovalStep } from "../schemas/removal.ts";
import { SECOND, wholeSeconds } from "../schemas/values/time.ts";
import { gistOf, isAlert, subjectKey, type Subject } from "../schemas/verdicts.ts";
import type { Judgement, Pass } from "./pass.ts";
import { poolReport } from "./pool-status.ts";
import { healthReport } from "./repair-reports.ts";
import { foreignness } from "./view.ts";

/** Reports come behind commands, and a few at a time. */
const REPORTS_PER_PASS = 20;
const RUSH_PODS = 100;
/** A verdict that keeps changing is shown this often at most, and a clock that keeps moving is stamped so. */
const COALESCE_MS = 15 * SECOND;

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
  const atMs = pass.state.attempts.get(actionKey(action))?.outcome?.atMs;
  return atMs !== undefined && !pass.reached(atMs + COALESCE_MS);
}

/** The clock is kept on the claim as well, so that it outlives the log and Karpenter can take over from it. */
function claimReport(pass: Pass, machine: Machine): Action | undefined {
  const { claim, node, removal } = machine;
  if (!claim || foreignness(machine) || removal?.step === "release") return undefined;
  const conditions = removalConditions(machine).filter((update) => differsFrom(claim.conditions, update));
  const leftOver = ["DisruptionReason", "Drained", "VolumesDetached"].filter((type) => type in claim.conditions);
  const clear = removal || claim.deletedAtMs !== undefined ? [] : leftOver;
  const clockMs = node && pass.state.clocks.get(node.name)?.lastPodEventAtMs;
  const hasMoved = clockMs !== undefined && wholeSeconds(clockMs) > (claim.lastPodEventAtMs ?? 0);
  const report: Action = {
    type: "ReportClaim",
    claim: refOf(claim),
    conditions,
    clear,
    lastPodEventAtMs: hasMoved ? wholeSeconds(clockMs) : undefined,
  };
  return conditions.length + clear.length > 0 || (hasMoved && !isRecent(pass, report)) ? report : undefined;
}

function uidOf({ state }: Pass, { kind, name }: Subject): string | undefined {
  if (kind === "Instance") return undefined;
  return (
    { Node: state.nodes, NodeClaim: state.claims, NodePool: state.pools, Pod: state.pods }[kind].get(name)?.uid ?? ""
  );
}

function verdictReport(pass: Pass, { subject, verdict }: Judgement, machine: Machine | undefined): Action | undefined {
  const recorded = pass.state.verdicts.get(subjectKey(subject));
  if (!recorded || recorded.shown || gistOf(recorded.verdict) !== gistOf(verdict)) return undefined;
  // A pod that is merely waiting for its node needs no Event.
  if (subject.kind === "Pod" && !isAlert(verdict)) return undefined;
  const uid = uidOf(pass, subject);
  if (uid === undefined || (machine && foreignness(machine)) || machine?.removal?.step === "release") return undefined;
  const report: Action = { type: "ShowVerdict", subject, uid, claim: machine?.claim && refOf(machine.claim), verdict };
  const startsRemoval = verdict.progress?.step === "drain" || verdict.progress?.step === "shutdown";
  return startsRemoval || !isRecent(pass, report) ? report : undefined;
}

/** Tells the cluster what Kerf thinks, through Events and NodeClaim conditions. */
export function decideReports(pass: Pass): void {
  // While a crowd of pods is about to land, the API server's time is better spent on binding them.
  const isRush =
    [...pass.expectedPods.values()].flat().filter((pod) => pod.status.nominatedNodeName !== undefined).length >
    RUSH_PODS;
  const machines = new Map(pass.machines.map((machine) => [machine.subject, machine]));
  const reports = [
    ...pass.machines.map((machine) => healthReport(pass, machine)),
    ...pass.machines.map((machine) => (isRush && !machine.removal ? undefined : claimReport(pass, machine))),
    ...pass.state.pools
      .values()
      .map((pool) => poolReport(pass, pool))
      .filter((report) => report && !isRecent(pass, report)),
    ...pass.verdicts
      .filter(({ verdict }) => !isRush || isAlert(verdict))
      .map((judgement) => verdictReport(pass, judgement, machines.get(judgement.subject))),
  ];
  let issued = 0;
  for (const report of reports) if (report && issued < REPORTS_PER_PASS && pass.want(report)) issued++;
}
