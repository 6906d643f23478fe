import { lossOf } from "../../deciders/core/restartable.ts";
import type { Context } from "../../deciders/core/context.ts";
import { podsToEvict } from "../../deciders/core/evictions.ts";
import { foreignness, reasonToLeaveAlone } from "../../deciders/core/ownership.ts";
import { pauseOf } from "../../deciders/core/pause.ts";
import { occupantsOf, podProtection, samplePods } from "../../deciders/core/pods.ts";
import { tolerantOn } from "../../deciders/core/tolerant-pods.ts";
import type { View } from "../../deciders/core/view.ts";
import { consolidationWait } from "../../deciders/methods/consolidation/candidates.ts";
import { isPrepaid } from "../../projections/cost.ts";
import { initializedAtMs, type Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { culpritKey, culpritOf, type Culprit } from "../../projections/waste.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isReady } from "../../schemas/objects/node.ts";
import { isTerminating } from "../../schemas/objects/pod.ts";
import { keep, wait, type Verdict } from "../../schemas/verdicts.ts";
import type { BlockerKind } from "../../schemas/waste.ts";

/** The order in which a trial lifts them: what needs no change first, and what protects a pod last. */
const RANKS: Record<BlockerKind, number> = {
  Empty: 0,
  Unused: 0,
  Unhealthy: 0,
  Underutilized: 0,
  Leaving: 0,
  ConsolidateAfter: 1,
  ClockResets: 2,
  Budget: 3,
  Fleet: 3,
  Policy: 4,
  Paused: 4,
  PodStays: 5,
  NotRestartable: 5,
  DoNotDisrupt: 5,
  PodDisruptionBudget: 5,
  Invalid: 6,
};

export interface Hold {
  culprit: Culprit;
  verdict: Verdict;
}

/** A machine, and what its waste is put down to. */
export interface Suspect {
  machine: Machine;
  /** The last to be lifted of all that hold it, without which lifting the others frees nothing. */
  hold: Hold;
  others: Hold[];
  rank: number;
  /** All of its price is waste, with no pod to find room for. */
  isWhole: boolean;
}

/** A verdict names one blocker. These are all that keep a node's pods from being repacked. */
function holdsOnPods(context: Context, machine: Machine): Verdict[] {
  const { pool } = machine;
  if (!pool) return [];
  const pods = samplePods(occupantsOf(context, machine));
  const policy = (setting: "consolidationPolicy" | "consolidateAfter") =>
    keep({ kind: "Policy", pool: pool.name, setting, pods });
  const protections = machine.pods.flatMap((pod) => podProtection(context, pod) ?? []);
  const pdbs = podsToEvict(context, machine)
    .filter((pod) => !isTerminating(pod))
    .flatMap((pod) => context.pdbs.block(pod) ?? []);
  const isRepacked = pool.consolidationPolicy !== "WhenEmpty";
  return [
    context.blockers.blockerOf(machine, { kind: "Underutilized" }),
    ...protections.map((hold) => (hold.untilMs === undefined ? keep(hold) : wait(hold, hold.untilMs))),
    ...machine.pods.flatMap((pod) => lossOf(pod) ?? []).map((hold) => keep(hold)),
    ...tolerantOn(machine).map((pod) => keep({ kind: "PodStays", pod: keyOf(pod) })),
    ...pdbs.map((hold) => keep(hold)),
    isRepacked ? consolidationWait(context, machine) : policy("consolidationPolicy"),
    pool.consolidateAfter === "Never" ? policy("consolidateAfter") : undefined,
    pauseOf(context.state, pool, "consolidation"),
    context.budgets.hold(pool, "Underutilized"),
  ].filter((verdict) => verdict !== undefined);
}

function suspectWith(machine: Machine, first: Hold, found: readonly Hold[], isWhole: boolean): Suspect {
  const [hold = first, ...rest] = [first, ...found]
    .filter((hold, at, all) => all.findIndex(({ culprit }) => culpritKey(culprit) === culpritKey(hold.culprit)) === at)
    .sort((a, b) => RANKS[b.culprit.kind] - RANKS[a.culprit.kind]);
  const others = rest.filter(({ culprit }) => RANKS[culprit.kind] > 0);
  return { machine, hold, others, rank: RANKS[hold.culprit.kind], isWhole };
}

export const isUnmanaged = ({ state }: View, machine: Machine): boolean =>
  (foreignness(machine) ?? (machine.node && reasonToLeaveAlone(state, machine)))?.kind === "NotManaged";

/** Undefined for a machine that is starting, is empty and awaited by pods, is prepaid or static, or is not Kerf's to touch. */
export function suspectOf(context: Context, machine: Machine, verdict: Verdict): Suspect | undefined {
  const { state } = context;
  const holdOf = (each: Verdict): Hold[] => {
    const culprit = culpritOf(state, machine, each);
    return culprit ? [{ culprit, verdict: each }] : [];
  };
  const [first] = holdOf(verdict);

  if (context.ledger.buffers.spare.has(machine.subject.name) && first?.culprit.kind !== "Unhealthy") return undefined;
  // What could not be read may be a pod that runs there, so nothing can be said of the room that it has.
  if (verdict.reason.kind === "Invalid" && verdict.reason.object !== "NodePool") return undefined;
  if (first?.culprit.kind === "Unhealthy") return suspectWith(machine, first, [], true);
  if (occupantsOf(context, machine).length === 0) {
    // A clock is asked before the budgets are, so its verdict hides one that would keep the node all the same.
    const isTimed = verdict.reason.kind === "ConsolidateAfter";
    const budget = isTimed && machine.pool && context.budgets.hold(machine.pool, "Empty");
    return first && suspectWith(machine, first, budget ? holdOf(budget) : [], true);
  }

  if (machine.pool?.replicas !== undefined) return undefined;
  const isUp = machine.node && isReady(machine.node) && initializedAtMs(state, machine) !== undefined;
  if (!isUp || !machine.pool || isPrepaid(machine) || isUnmanaged(context, machine)) return undefined;
  // A node that must go anyway is held by what protects its pods, and by nothing that only stops a repack.
  const isGoing = first?.culprit.kind === "Leaving" || verdict.due !== undefined;
  const resetter = first?.culprit.kind === "ClockResets" ? first.culprit.name : undefined;
  const found = holdsOnPods(context, machine)
    .flatMap(holdOf)
    .filter(({ culprit }) => RANKS[culprit.kind] >= (isGoing ? RANKS.PodStays : 1))
    // Jobs that keep resetting the clock end soon enough, so it is their coming that holds the node.
    .filter(({ culprit }) => culprit.kind !== "NotRestartable" || !(isGoing || culprit.name === resetter));
  const free: Hold = { culprit: { kind: "Underutilized", name: `NodePool ${machine.pool.name}` }, verdict };
  return suspectWith(machine, first ?? free, found, false);
}

/** The holds that stand level with the last to be lifted. Lifting only some of them frees nothing. */
export const lastHoldsOf = ({ hold, others, rank }: Suspect): Hold[] => [
  hold,
  ...others.filter(({ culprit }) => RANKS[culprit.kind] === rank),
];

/** Kerf steers new pods away from a node that runs nothing else. Where it manages already, that has not helped. */
export const isSteerable = (state: State, { verdict: { reason } }: Hold): boolean =>
  !isManaging(state) && !(reason.kind === "ConsolidateAfter" && reason.occupied);
