import { initializedAtMs, isDeleting, isTerminated, type Machine } from "../../projections/machines.ts";
import type { RunningRepack } from "../../schemas/repack.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { wait, type Reason, type Verdict } from "../../schemas/verdicts.ts";
import { LEAVING_TAINT } from "../../schemas/well-known.ts";
import { completionWaitOf } from "../admit/completion.ts";
import type { Context } from "../core/context.ts";
import { judgeEmptiness } from "../core/emptiness.ts";
import { extraBootMsOf } from "../core/launch-deadlines.ts";
import { nominationOf } from "../core/nomination.ts";
import { movableOn } from "../core/pods.ts";
import { withDue } from "../core/removal-reasons.ts";
import type { Sliced } from "../core/sliced.ts";
import { consolidationWait } from "../methods/consolidation/candidates.ts";
import { rotationOf } from "../methods/rotation/due.ts";
import { lossBy, realisedBy } from "./billed.ts";
import type { WorkflowContext } from "./context.ts";
import { startRemoval } from "./execute.ts";
import { overtakenBy } from "./overtaken.ts";
import {
  claimsOwedTo,
  endTurns,
  launchDue,
  needsOf,
  stopOf,
  turnsFree,
  type Member,
  type Underway,
} from "./replacements.ts";

/** A repack that has started no removal or launch for this long is given up, so that its replacements are not paid for in vain. */
const STALLED_MS = 20 * MINUTE;

const queuedIn = ({ pool }: RunningRepack): Verdict => wait({ kind: "Queued", pool });

/** Why a node should no longer be in its repack. */
function objectionTo(context: Context, { machine, target: { reason } }: Member): Reason | undefined {
  const blocker = context.blockers.blockerOf(machine, reason);
  // A Job that has landed on one node holds that node, and not the others.
  if (blocker && blocker.reason.kind !== "AwaitingCompletion") return blocker.reason;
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
  context.outbox.record({
    type: "EndPlan",
    plan: repack.id,
    because,
    predictedMicros: repack.savingMicros,
    realisedMicros: realisedBy(context, repack, replacements),
  });
}

/** Why a node's replacements are not up. Undefined once they are. */
function replacementWait(context: Context, { repack, starting }: Underway, member: Member): Verdict | undefined {
  const needs = needsOf(repack, member);
  if (needs > repack.claims.length) return stopOf(context, member) ?? queuedIn(repack);
  const claims = repack.claims.slice(0, needs).filter((claim) => starting.includes(claim));
  return claims.length > 0 ? wait({ kind: "AwaitingReplacement", claims }) : undefined;
}

/** What a node that goes for price waits for. A pending pod that is about to land on it would otherwise need a new one. */
function priceWait(context: Context, machine: Machine): Verdict | undefined {
  return consolidationWait(context, machine) ?? nominationOf(context, machine.claim?.name);
}

/** Starts the removals that fit and that the budget allows. Returns what holds each of the others. */
function* advance(context: WorkflowContext, underway: Underway): Sliced<Map<Member, Verdict>> {
  const { repack, waiting, draining } = underway;
  // Until the soft taints are on, an evicted pod would as soon land on a node that is next in line.
  const isSteered = waiting.every(({ machine: { node } }) => node?.taints.some(({ key }) => key === LEAVING_TAINT.key));
  const holds = new Map<Member, Verdict>();
  let free = turnsFree(context, underway);
  for (const member of waiting) {
    const { machine, target } = member;
    const reason =
      target.reason.kind === "Underutilized"
        ? target.reason
        : (rotationOf(context, machine, target.reason.kind) ?? target.reason);
    const early =
      completionWaitOf(context, machine, reason) ??
      replacementWait(context, underway, member) ??
      (isSteered && machine.pool && free > 0
        ? reason.kind === "Underutilized" && priceWait(context, machine)
        : queuedIn(repack));
    if (early) context.gate.judge(machine.subject, withDue(early, reason));
    else if (machine.pool && context.budgets.room(machine.pool, reason.kind) > 0) yield* context.gate.foresee("turn");
    const hold =
      early || startRemoval(context, machine, reason, { repack: repack.id, isDraining: draining.length > 0 });
    if (hold) holds.set(member, hold);
    else free--;
    if (!early) yield;
  }
  return holds;
}

/** Whether the hold is one that waiting will not lift, once no drain runs. */
const isLasting = ({ verdict, reason }: Verdict): boolean =>
  reason.kind === "PodsDoNotFit" ||
  reason.kind === "AwaitingCompletion" ||
  (reason.kind === "Budget" && verdict === "keep");

function* continueRepack(
  context: WorkflowContext,
  repack: RunningRepack,
  machineOf: ReadonlyMap<string | undefined, Machine>,
): Sliced {
  const { state } = context;
  const members = repack.remove.flatMap((target) => {
    const machine = machineOf.get(target.claim);
    return machine && machine.instanceId === target.instanceId ? [{ machine, target }] : [];
  });
  const waiting = members.filter(({ machine }) => !context.ledger.isDecided(machine.subject));
  const draining = members.filter(({ machine }) => machine.removal?.plan === repack.id && !isTerminated(machine));
  const replacements = repack.claims.flatMap((claim) => machineOf.get(claim) ?? []);
  const toCome = [...waiting, ...draining].flatMap(({ machine }) => movableOn(machine));
  const owed = claimsOwedTo(context, { waiting, replacements });
  if (toCome.length > 0) for (const claim of [...repack.claims, ...owed]) context.gate.promiseClaim(claim, toCome);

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
  because ??= overtakenBy(context, repack, waiting);
  if (waiting.length > 0 && failed.length > 0) because ??= { kind: "AwaitingReplacement", claims: failed };
  because ??= lossBy(context, { repack, waiting, draining, replacements });

  const hasStalled = () =>
    context.reached(repack.movedAtMs + STALLED_MS + Math.max(0, ...replacements.map(extraBootMsOf)));
  if (because) {
    for (const { machine, target } of waiting)
      context.gate.judge(machine.subject, withDue(queuedIn(repack), target.reason));
    // A repack that is called off waits for its drains, but not for ever: it holds up its other nodes, and its pool.
    if (draining.length === 0 || (waiting.length > 0 && hasStalled())) end(context, repack, replacements, because);
    return;
  }

  const underway = { repack, waiting, draining, replacements, starting };
  endTurns(context, underway);
  const holds = yield* advance(context, underway);
  if (holds.size < waiting.length) return;
  const shortOfRoom = [...holds.values()].some(({ reason }) => reason.kind === "PodsDoNotFit");
  const { hasLaunched, obstacle } = launchDue(context, underway, { shortOfRoom });
  if (hasLaunched || draining.length > 0) return;

  // A node whose replacements have not been launched only waits for those before it, unless they cannot be.
  const ahead = [...holds].flatMap(([member, hold]) =>
    needsOf(repack, member) <= repack.claims.length || hold.reason.kind !== "Queued" ? hold : [],
  );
  const isStuck = ahead.every(isLasting) && (ahead.length > 0 || waiting.length === 0 || obstacle !== undefined);
  const [first] = [...ahead, ...holds.values()];
  if ((isStuck && !(shortOfRoom && owed.length > 0)) || hasStalled())
    end(context, repack, replacements, obstacle ?? first?.reason);
}

/** Carries each repack on: launches its replacements in time, and hands its nodes to the removal workflow as budgets allow. */
export function* continueRepacks(context: WorkflowContext): Sliced {
  const repacks = context.state.plans.values();
  if (repacks.length === 0) return;
  const names = new Set(repacks.flatMap(({ remove, claims }) => [...remove.map(({ claim }) => claim), ...claims]));
  const involved = context.machines.filter(({ claim }) => names.has(claim?.name));
  const machineOf = new Map(involved.map((machine) => [machine.claim?.name, machine]));
  for (const repack of repacks) yield* continueRepack(context, repack, machineOf);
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
