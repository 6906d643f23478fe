import { priceOf } from "../../projections/cost.ts";
import { initializedAtMs, isDeleting, isTerminated, type Machine } from "../../projections/machines.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isForced } from "../../schemas/reasons/repack.ts";
import type { RepackTarget, RunningRepack } from "../../schemas/repack.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { wait, type Reason, type Verdict } from "../../schemas/verdicts.ts";
import { LEAVING_TAINT } from "../../schemas/well-known.ts";
import { blockerOf, delayOf } from "../admit/blockers.ts";
import type { BudgetGate } from "../admit/budgets.ts";
import { judgeEmptiness } from "../core/emptiness.ts";
import { movableOn } from "../core/pods.ts";
import { budgetReasonOf, withDue } from "../core/removal-reasons.ts";
import { consolidationWait } from "../methods/consolidation/candidates.ts";
import { rotationOf } from "../methods/rotation/due.ts";
import type { Pass } from "../pass.ts";

/** A plan that has started no removal for this long is given up, so that its replacements are not paid for in vain. */
const STALLED_MS = 20 * MINUTE;

interface Member {
  machine: Machine;
  target: RepackTarget;
}

/** Why a node should no longer be in its plan. */
function objectionTo(pass: Pass, { machine, target: { reason } }: Member): Reason | undefined {
  const blocker = blockerOf(pass, machine, reason);
  if (blocker) return blocker.reason;
  if (reason.kind !== "Underutilized")
    return rotationOf(pass, machine, reason.kind) ? undefined : judgeEmptiness(pass, machine).reason;
  const { pool } = machine;
  if (!pool || (pool.consolidationPolicy !== "WhenEmpty" && pool.consolidateAfter !== "Never")) return undefined;
  return judgeEmptiness(pass, machine).reason;
}

function end(pass: Pass, plan: RunningRepack, replacements: readonly Machine[], because?: Reason): void {
  const savedMicros = plan.remove.reduce(
    (sum, { instanceId, priceMicros }) => sum + (plan.started.includes(instanceId) ? priceMicros : 0),
    0,
  );
  const used = replacements.filter((machine) => movableOn(machine).length > 0);
  const realisedMicros = used.reduce((sum, machine) => sum - (priceOf(pass.state, machine) ?? 0), savedMicros);
  pass.commands.push({ type: "EndPlan", plan: plan.id, because, predictedMicros: plan.savingMicros, realisedMicros });
}

/** Starts the removals that fit and that the budget allows. Returns what holds each of the others. */
function advance(
  pass: Pass,
  gate: BudgetGate,
  plan: RunningRepack,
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
        : (rotationOf(pass, machine, target.reason.kind) ?? target.reason);
    const holdOf = (): Verdict | undefined => {
      if (!isSteered || !pool) return wait({ kind: "Queued", pool: plan.pool });
      // While a drain of ours runs, a PDB at zero is only pacing it.
      const held =
        (reason.kind === "Underutilized" ? consolidationWait(pass, machine) : undefined) ??
        (isDraining ? undefined : delayOf(pass, machine, reason)) ??
        gate.hold(pool, budgetReasonOf(reason), plan.id);
      const stranded = held || isForced(reason) ? undefined : pass.traffic.admit(machine);
      if (stranded) return wait({ kind: "PodsDoNotFit", pod: keyOf(stranded.pod), rejection: stranded.rejection });
      return held ?? gate.admit(pool, budgetReasonOf(reason), plan.id);
    };
    const hold = holdOf();
    if (hold) holds.push(hold);
    if (hold) pass.judge(machine.subject, withDue(hold, reason));
    else pass.remove(machine, reason, plan.id);
  }
  return holds;
}

/** Once no drain runs, waiting will not lift such a hold. */
const isLasting = ({ verdict, reason }: Verdict): boolean =>
  reason.kind === "PodsDoNotFit" || (reason.kind === "Budget" && verdict === "keep");

function continueRepack(
  pass: Pass,
  gate: BudgetGate,
  plan: RunningRepack,
  machineOf: ReadonlyMap<string | undefined, Machine>,
): void {
  const { state } = pass;
  const members = plan.remove.flatMap((target) => {
    const machine = machineOf.get(target.claim);
    return machine && machine.instanceId === target.instanceId ? [{ machine, target }] : [];
  });
  const waiting = members.filter(({ machine }) => !pass.verdictOn(machine.subject));
  const draining = members.filter(({ machine }) => machine.removal?.plan === plan.id && !isTerminated(machine));
  const replacements = plan.claims.flatMap((claim) => machineOf.get(claim) ?? []);
  const toCome = [...waiting, ...draining].flatMap(({ machine }) => movableOn(machine));
  if (toCome.length > 0)
    for (const claim of plan.claims) if (!pass.expectedPods.has(claim)) pass.expectedPods.set(claim, toCome);

  const starting = plan.claims.filter((claim) => {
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
  let because = plan.undone ?? waiting.map((member) => objectionTo(pass, member)).find(Boolean);
  if (waiting.length > 0 && failed.length > 0) because ??= { kind: "AwaitingReplacement", claims: failed };

  let holds = waiting.map(() =>
    wait(
      because || starting.length === 0
        ? { kind: "Queued", pool: plan.pool }
        : { kind: "AwaitingReplacement", claims: starting },
    ),
  );
  if (!because && starting.length === 0) holds = advance(pass, gate, plan, waiting, draining.length > 0);
  else
    waiting.forEach(({ machine, target }, index) =>
      pass.judge(machine.subject, withDue(holds[index] as Verdict, target.reason)),
    );
  if (holds.length < waiting.length) return;
  const hasStalled = () => pass.reached(plan.movedAtMs + STALLED_MS);
  // A plan that is called off waits for its drains, but not for ever: it holds up its other nodes, and its pool.
  if (draining.length > 0 && !(because && waiting.length > 0 && hasStalled())) return;

  const isStuck = holds.every(isLasting) || hasStalled();
  if (because || isStuck) end(pass, plan, replacements, because ?? holds[0]?.reason);
}

/** Carries each plan on: waits for its replacements, then hands its nodes to the removal workflow, wave by wave. */
export function continueRepacks(pass: Pass, gate: BudgetGate): void {
  const plans = pass.state.plans.values();
  if (plans.length === 0) return;
  const machineOf = new Map(pass.machines.map((machine) => [machine.claim?.name, machine]));
  for (const plan of plans) continueRepack(pass, gate, plan, machineOf);
}

export function abandonRepacks(pass: Pass, because: Reason): void {
  for (const plan of pass.state.plans.values()) {
    end(
      pass,
      plan,
      pass.machines.filter(({ claim }) => plan.claims.includes(claim?.name ?? "")),
      because,
    );
  }
}
