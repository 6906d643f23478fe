import { priceOf } from "../../projections/cost.ts";
import { initializedAtMs, isDeleting, isTerminated, type Machine } from "../../projections/machines.ts";
import type { RepackTarget, RunningRepack } from "../../schemas/repack.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { wait, type Reason, type Verdict } from "../../schemas/verdicts.ts";
import { LEAVING_TAINT } from "../../schemas/well-known.ts";
import type { Context } from "../core/context.ts";
import { judgeEmptiness } from "../core/emptiness.ts";
import { movableOn } from "../core/pods.ts";
import { withDue } from "../core/removal-reasons.ts";
import { consolidationWait } from "../methods/consolidation/candidates.ts";
import { rotationOf } from "../methods/rotation/due.ts";
import type { WorkflowContext } from "./context.ts";
import { startRemoval } from "./execute.ts";

/** A repack that has started no removal for this long is given up, so that its replacements are not paid for in vain. */
const STALLED_MS = 20 * MINUTE;

interface Member {
  machine: Machine;
  target: RepackTarget;
}

/** Why a node should no longer be in its repack. */
function objectionTo(context: Context, { machine, target: { reason } }: Member): Reason | undefined {
  const blocker = context.blockers.blockerOf(machine, reason);
  if (blocker) return blocker.reason;
  if (reason.kind !== "Underutilized")
    return rotationOf(context, machine, reason.kind) ? undefined : judgeEmptiness(context, machine).reason;
  const { pool } = machine;
  if (!pool || (pool.consolidationPolicy !== "WhenEmpty" && pool.consolidateAfter !== "Never")) return undefined;
  return judgeEmptiness(context, machine).reason;
}

function end(
  context: WorkflowContext,
  repack: RunningRepack,
  replacements: readonly Machine[],
  because?: Reason,
): void {
  const savedMicros = repack.remove.reduce(
    (sum, { instanceId, priceMicros }) => sum + (repack.started.includes(instanceId) ? priceMicros : 0),
    0,
  );
  const used = replacements.filter((machine) => movableOn(machine).length > 0);
  const realisedMicros = used.reduce((sum, machine) => sum - (priceOf(context.state, machine) ?? 0), savedMicros);
  context.outbox.record({
    type: "EndPlan",
    plan: repack.id,
    because,
    predictedMicros: repack.savingMicros,
    realisedMicros,
  });
}

/** Starts the removals that fit and that the budget allows. Returns what holds each of the others. */
function advance(
  context: WorkflowContext,
  repack: RunningRepack,
  waiting: readonly Member[],
  isDraining: boolean,
): Verdict[] {
  // Until the soft taints are on, an evicted pod would as soon land on a node that is next in line.
  const isSteered = waiting.every(({ machine: { node } }) => node && hasTaint(node.taints, LEAVING_TAINT));
  const holds: Verdict[] = [];
  for (const { machine, target } of waiting) {
    const { pool } = machine;
    const reason =
      target.reason.kind === "Underutilized"
        ? target.reason
        : (rotationOf(context, machine, target.reason.kind) ?? target.reason);
    const early =
      isSteered && pool
        ? reason.kind === "Underutilized" && consolidationWait(context, machine)
        : wait({ kind: "Queued", pool: repack.pool });
    if (early) context.gate.judge(machine.subject, withDue(early, reason));
    const hold = early || startRemoval(context, machine, reason, { repack: repack.id, isDraining });
    if (hold) holds.push(hold);
  }
  return holds;
}

/** Whether the hold is one that waiting will not lift, once no drain runs. */
const isLasting = ({ verdict, reason }: Verdict): boolean =>
  reason.kind === "PodsDoNotFit" || (reason.kind === "Budget" && verdict === "keep");

function continueRepack(
  context: WorkflowContext,
  repack: RunningRepack,
  machineOf: ReadonlyMap<string | undefined, Machine>,
): void {
  const { state } = context;
  const members = repack.remove.flatMap((target) => {
    const machine = machineOf.get(target.claim);
    return machine && machine.instanceId === target.instanceId ? [{ machine, target }] : [];
  });
  const waiting = members.filter(({ machine }) => !context.ledger.isDecided(machine.subject));
  const draining = members.filter(({ machine }) => machine.removal?.plan === repack.id && !isTerminated(machine));
  const replacements = repack.claims.flatMap((claim) => machineOf.get(claim) ?? []);
  const toCome = [...waiting, ...draining].flatMap(({ machine }) => movableOn(machine));
  if (toCome.length > 0) for (const claim of repack.claims) context.gate.promiseClaim(claim, toCome);

  const starting = repack.claims.filter((claim) => {
    const machine = machineOf.get(claim);
    return state.launches.has(claim) || !machine || initializedAtMs(state, machine) === undefined;
  });
  const failed = starting.filter((claim) => {
    const machine = machineOf.get(claim);
    return (
      !state.launches.has(claim) ||
      state.launches.get(claim)?.cancelled !== undefined ||
      (machine && isDeleting(machine))
    );
  });
  let because = repack.undone ?? waiting.map((member) => objectionTo(context, member)).find(Boolean);
  if (waiting.length > 0 && failed.length > 0) because ??= { kind: "AwaitingReplacement", claims: failed };

  let holds = waiting.map(() =>
    wait(
      because || starting.length === 0
        ? { kind: "Queued", pool: repack.pool }
        : { kind: "AwaitingReplacement", claims: starting },
    ),
  );
  if (!because && starting.length === 0) holds = advance(context, repack, waiting, draining.length > 0);
  else
    waiting.forEach(({ machine, target }, index) =>
      context.gate.judge(machine.subject, withDue(holds[index] as Verdict, target.reason)),
    );
  if (holds.length < waiting.length) return;
  const hasStalled = () => context.reached(repack.movedAtMs + STALLED_MS);
  // A repack that is called off waits for its drains, but not for ever: it holds up its other nodes, and its pool.
  if (draining.length > 0 && !(because && waiting.length > 0 && hasStalled())) return;

  const isStuck = holds.every(isLasting) || hasStalled();
  if (because || isStuck) end(context, repack, replacements, because ?? holds[0]?.reason);
}

/** Carries each repack on: waits for its replacements, then hands its nodes to the removal workflow as budgets allow. */
export function continueRepacks(context: WorkflowContext): void {
  const repacks = context.state.plans.values();
  if (repacks.length === 0) return;
  const machineOf = new Map(context.machines.map((machine) => [machine.claim?.name, machine]));
  for (const repack of repacks) continueRepack(context, repack, machineOf);
}

export function abandonRepacks(context: WorkflowContext, because: Reason): void {
  for (const repack of context.state.plans.values()) {
    end(
      context,
      repack,
      context.machines.filter(({ claim }) => repack.claims.includes(claim?.name ?? "")),
      because,
    );
  }
}
