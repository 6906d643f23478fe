import { overlaidPriceOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { movesByOwner } from "../../projections/moves.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { formatDuration, formatTimeNear } from "../../schemas/values/time.ts";
import type { Subject, Verdict } from "../../schemas/verdicts.ts";
import type { Identity } from "../directory.ts";
import { machineView } from "../plan.ts";
import type { Moment } from "../source.ts";
import { authorNotes, historyOf } from "./causes.ts";
import { clockAdvice } from "./clock-advice.ts";
import { editableFor } from "./editable.ts";
import { endOf, isTakenAway } from "./ending.ts";
import { explanation, judgementOf, type Explanation } from "./explanation.ts";
import { influencesOnMachine } from "./influences.ts";
import { judge } from "./judge.ts";
import { accountOf } from "./launch.ts";
import { machineOf } from "./machine-story.ts";
import { moveView, ownerView } from "./moves.ts";
import { planTest, readStory, type Reach } from "./read-story.ts";
import { remediesFor } from "./remedies.ts";
import { proposedPlan } from "./repack.ts";
import { healthNotes, healthView } from "./repair.ts";

function subjectOf({ node, claim, instanceId = "" }: Identity): Subject {
  if (node !== undefined) return { kind: "Node", name: node };
  return claim === undefined ? { kind: "Instance", name: instanceId } : { kind: "NodeClaim", name: claim };
}

function detailsOf(state: State, machine: Machine): Explanation["machine"] {
  return { node: machine.node?.name, ...machineView(state, machine) };
}

function overlayNotes(state: State, machine: Machine): string[] {
  const name = overlaidPriceOf(state, machine)?.name;
  return name === undefined ? [] : [`NodeOverlay ${name} sets its price.`];
}

function outlookOf(state: State, { verdict, reason, untilMs, progress }: Verdict): string[] {
  const advises = !isManaging(state);
  if (verdict === "remove" && !progress && isTakenAway(reason))
    return reason.kind === "Deleted"
      ? []
      : [`That is not Kerf's doing: it ${advises ? "would only clean" : "only cleans"} up.`];
  if (verdict === "remove" && !progress)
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

export async function explainMachine(moment: Moment, identity: Identity, reach: Reach): Promise<Explanation> {
  const { state, isRecorded } = moment;
  const machine = machineOf(state, identity);
  const judged = machine && judge(moment, machine.subject);
  const verdict = machine && judged?.verdictOn(machine.subject);
  const { story, plan, unread } = await readStory(moment, identity, machine, verdict, reach);

  const moves = story.moves.sort((a, b) => a.atMs - b.atMs);
  const owners = movesByOwner(moves);
  const seen = machine ?? story.lastSeen;
  const common = {
    ...(machine?.subject ?? subjectOf(identity)),
    machine: seen && detailsOf(state, seen),
    health: machine && healthView(state, machine),
    launches: story.launch ? [accountOf(story.launch)] : [],
    plan: proposedPlan(judged?.commands ?? [], planTest(identity)) ?? plan,
    unread,
    clockMoves: moves.map((move) => moveView(isRecorded ? move : { ...move, seq: undefined })),
    clockMovesByOwner: owners.map(ownerView),
    ...(isRecorded && historyOf(story, seen, verdict)),
    karpenter: story.karpenter.accountOf(moment, seen?.claim, machine && verdict ? undefined : story.verdict),
  };
  if (!machine || !judged || !verdict) {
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
    ...judgementOf(state, machine.subject, story.withOwnPods(verdict)),
    notes: [
      ...outlookOf(state, verdict),
      ...healthNotes(state, machine),
      ...overlayNotes(state, machine),
      ...advice.notes,
      ...authorNotes(state, machine, verdict, common.causes),
    ],
    influences: influencesOnMachine(state, judged, machine, story.launch),
    remedies: [
      ...advice.remedies,
      ...(advice.remedies.length > 0 && !verdict.due ? [] : remediesFor(verdict, editableFor(state, machine))),
    ],
  });
}
