import { isEstimated, offeringOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import type { Repack } from "../../schemas/repack.ts";
import { formatDuration, formatTime, formatTimeNear, HOUR } from "../../schemas/values/time.ts";
import type { Subject, Verdict } from "../../schemas/verdicts.ts";
import type { Judged } from "../decide.ts";
import type { Identity } from "../directory.ts";
import { machineView } from "../plan.ts";
import type { Moment } from "../source.ts";
import { explanation, judgementOf, type Explanation, type Step } from "./explanation.ts";
import { accountOf } from "./launch.ts";
import { machineOf, MachineStory } from "./machine-story.ts";
import { movesByOwner, moveView, ownerView, type Move } from "./moves.ts";
import { clockAdvice, remediesFor } from "./remedies.ts";
import { PlanFinder, proposedPlan } from "./repack.ts";
import { healthNotes, healthView } from "./repair.ts";

/** A claim is planned before it is made, and its time comes from another machine's clock. */
const BEFORE_CREATION_MS = HOUR;

function subjectOf({ node, claim, instanceId = "" }: Identity): Subject {
  if (node !== undefined) return { kind: "Node", name: node };
  return claim === undefined ? { kind: "Instance", name: instanceId } : { kind: "NodeClaim", name: claim };
}

function detailsOf(state: State, machine: Machine): Explanation["machine"] {
  const offering = offeringOf(machine);
  const priceEstimated = offering !== undefined && isEstimated(state.facts, offering);
  return { node: machine.node?.name, ...machineView(state, machine), priceEstimated };
}

/** Of the pods that moved its clock, only the last is a cause. */
function historyOf({ trail }: MachineStory, last: Move | undefined): Step[] {
  if (last?.seq === undefined) return trail.steps;
  const summary = `Pod ${last.pod} ${last.change === "left" ? "left" : "was bound"}, the last to move its clock`;
  return [...trail.steps, { seq: last.seq, at: formatTime(last.atMs), summary }].sort((a, b) => a.seq - b.seq);
}

function outlookOf(state: State, { verdict, reason, untilMs, progress }: Verdict): string[] {
  const advises = !isManaging(state);
  if (verdict === "remove" && !progress && reason.kind !== "Deleted")
    return [
      advises ? "Kerf would remove it now. This is advice: only --mode manage acts." : "Kerf is about to remove it.",
    ];
  if (untilMs === undefined) return [];
  const when = `at ${formatTimeNear(untilMs, state.nowMs)}, in ${formatDuration(untilMs - state.nowMs)}`;
  if (reason.kind === "RepairAfter") return [`Repair starts ${when}, unless it is healthy by then.`];
  if (reason.kind === "ConsolidateAfter" && reason.occupied)
    return [`Kerf looks for a cheaper place for its pods ${when}, unless another pod comes or goes.`];
  return [
    reason.kind === "ConsolidateAfter"
      ? `It is due to go ${when}, unless another pod lands on it.`
      : `That ends ${when}.`,
  ];
}

function endOf(
  { removal, cancellation, gone }: MachineStory,
  nowMs: number,
): Pick<Explanation, "message"> & Partial<Explanation> {
  const since = gone
    ? `It has been gone since ${formatTimeNear(gone.atMs, nowMs)} (record ${gone.seq}).`
    : "It is gone.";
  if (cancellation && (!removal || removal.reason.kind === "Deleted")) {
    const message = `${since} Kerf cancelled its launch (${cancellation.because}) in record ${cancellation.seq}.`;
    return { message, removedBy: "kerf" };
  }
  if (!removal)
    return { message: `${since} The removal was external: Kerf gave no command for it.`, removedBy: "external" };
  const command = `command ${removal.id}${removal.seq === undefined ? "" : ` (record ${removal.seq})`}`;
  const why = describeReason(removal.reason, nowMs);
  if (removal.advice)
    return {
      message: `${since} The removal was external: Kerf only advised it, in ${command}.`,
      removedBy: "external",
      notes: [`Its reason was: ${why}`],
    };
  const isExternal = removal.reason.kind === "Deleted";
  const how = isExternal
    ? `The removal was external, and Kerf finished it with ${command}.`
    : `Kerf removed it with ${command}.`;
  return {
    verdict: "remove",
    reason: removal.reason.kind,
    basis: "recorded",
    message: `${since} ${how}`,
    notes: [why],
    removedBy: isExternal ? "external" : "kerf",
  };
}

export async function explainMachine(moment: Moment, judged: Judged, identity: Identity): Promise<Explanation> {
  const { state, isRecorded } = moment;
  const machine = machineOf(state, identity);
  const createdAtMs = machine?.claim?.createdAtMs ?? machine?.node?.createdAtMs;
  const story = new MachineStory(identity);
  const isInPlan = ({ remove, launch }: Repack) =>
    remove.some(({ instanceId }) => instanceId === identity.instanceId) ||
    launch.some(({ claim }) => claim === identity.claim);
  const plans = new PlanFinder(isInPlan);
  for await (const records of moment.history(createdAtMs && createdAtMs - BEFORE_CREATION_MS)) {
    for (const record of records) {
      story.add(record);
      plans.add(record);
    }
  }

  const moves = story.moves.sort((a, b) => a.atMs - b.atMs);
  const owners = movesByOwner(moves);
  const seen = machine ?? story.lastSeen;
  const common = {
    ...(machine?.subject ?? subjectOf(identity)),
    machine: seen && detailsOf(state, seen),
    health: machine && healthView(state, machine),
    launches: story.launch ? [accountOf(story.launch)] : [],
    plan: proposedPlan(judged.commands, isInPlan) ?? plans.account,
    clockMoves: moves.map((move) => moveView(isRecorded ? move : { ...move, seq: undefined })),
    clockMovesByOwner: owners.map(ownerView),
    history: isRecorded ? historyOf(story, moves.at(-1)) : [],
  };
  const verdict = machine && judged.verdictOn(machine.subject);
  if (!machine || !verdict) {
    if (machine ?? state.launches.has(identity.claim ?? ""))
      return explanation(state, { ...common, message: "It is being launched." });
    const instance = state.instances.get(identity.instanceId ?? "");
    if (instance && !instance.owned && instance.state !== "terminated") {
      const message = describeReason({ kind: "NotManaged", cause: "ForeignInstance", name: instance.id }, state.nowMs);
      return explanation(state, { ...common, message });
    }
    return explanation(state, { ...common, gone: true, ...endOf(story, state.nowMs) });
  }
  const advice = clockAdvice(state, machine, verdict, owners);
  return explanation(state, {
    ...common,
    ...judgementOf(state, machine.subject, verdict),
    notes: [...outlookOf(state, verdict), ...healthNotes(state, machine), ...advice.notes],
    remedies: [...advice.remedies, ...(advice.remedies.length > 0 && !verdict.due ? [] : remediesFor(verdict))],
  });
}
