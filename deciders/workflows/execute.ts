import type { Machine } from "../../projections/machines.ts";
import { isManaging } from "../../projections/state.ts";
import { refOf } from "../../schemas/commands/common.ts";
import { isFinished, isTerminating, isWorkload } from "../../schemas/objects/pod.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { Turn } from "../admit/removals.ts";
import type { Context } from "../core/context.ts";
import type { Proposal, Proposals } from "../core/proposal.ts";
import type { Sliced } from "../core/sliced.ts";
import type { WorkflowContext } from "./context.ts";

const PROPOSALS_PER_PAUSE = 64;

/** Starts a machine's removal if the gate admits it, and otherwise gives what holds it. */
export function startRemoval(
  { state, gate, outbox }: WorkflowContext,
  machine: Machine,
  reason: RemovalReason,
  turn?: Turn,
): Verdict | undefined {
  const { instanceId, node, claim, poolName, pods } = machine;
  const hold = gate.admitRemoval(machine, reason, turn);
  // An observer does not advise a removal that somebody else has begun.
  if (hold || instanceId === undefined || (reason.kind === "Deleted" && !isManaging(state))) return hold;
  outbox.record({
    type: "Disrupt",
    remove: [{ instanceId, node: node?.name, claim: claim?.name, pool: poolName, reason }],
    evictions: pods.filter((pod) => isWorkload(pod) && !isFinished(pod) && !isTerminating(pod)).length,
    plan: turn?.repack,
  });
  return undefined;
}

/** Takes a proposal through the gate, and issues the commands for what is admitted. Returns whether anything was. */
function execute(context: WorkflowContext, proposal: Proposal): boolean {
  const { gate, outbox } = context;
  switch (proposal.kind) {
    case "Leave":
      gate.judge(proposal.subject, proposal.verdict);
      return true;
    case "Remove": {
      const { machine, reason, rollsBack: because } = proposal;
      if (because && machine.removal)
        outbox.record({ type: "RollBackRemoval", instanceId: machine.removal.instanceId, because });
      return !startRemoval(context, machine, reason);
    }
    case "Repack": {
      const firstWave = gate.admitRepack(proposal.pool, proposal.repack);
      if (firstWave.length > 0) outbox.record({ ...proposal.repack, firstWave });
      return firstWave.length > 0;
    }
    case "Launch": {
      const launch = gate.admitLaunches(proposal.nodes);
      if (launch.length > 0) outbox.record({ type: "Provision", launch });
      return launch.length > 0;
    }
    case "Promise":
      gate.promise(proposal.provisioned);
      return true;
    case "HoldRoom":
      gate.holdRoom(proposal.held);
      for (const change of proposal.changes) outbox.record(change);
      return true;
    case "Steer":
      return gate.admitSteering(proposal.machine, proposal);
    case "NoteSearch":
      outbox.searches.push(proposal.note);
      return true;
    case "ShowRebalanceAdvice":
      return outbox.want({ type: "ShowRebalanceAdvice", instanceId: proposal.instanceId, node: refOf(proposal.node) });
  }
}

/** Runs a method to its end: it proposes, the gate admits, and what is admitted is executed. */
export function* runMethod(context: WorkflowContext, method: (context: Context) => Proposals): Sliced {
  const proposals = method(context.gate.context);
  for (let next = proposals.next(), count = 1; !next.done; count++) {
    if (!next.value || count % PROPOSALS_PER_PAUSE === 0) yield;
    next = proposals.next(!next.value || execute(context, next.value) ? "admitted" : "held");
  }
}
