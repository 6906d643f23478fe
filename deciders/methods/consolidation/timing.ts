import { commitmentsOf, turningPointsOf } from "../../../projections/bill/commitments.ts";
import { priceOf } from "../../../projections/cost.ts";
import type { Machine } from "../../../projections/machines.ts";
import { isManaging } from "../../../projections/state.ts";
import { once } from "../../../schemas/memo.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import { isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import type { Search } from "../../../schemas/repack.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import type { Context } from "../../core/context.ts";
import type { View } from "../../core/view.ts";
import { calmFromMs, hasJustMoved } from "../../search/horizon.ts";
import { wasteOf } from "../../search/waste.ts";

/** The bounds of the gap between rounds, which grows while rounds find nothing. */
const SHORTEST_GAP_MS = 10 * SECOND;
const LONGEST_GAP_MS = 5 * MINUTE;
/** Waste that grows by this share of the candidates' price starts a round at once. */
const NOTABLE_WASTE = 0.05;
/** Nodes that come up for consolidation this close together are planned together, so that no pod moves twice. */
const GATHER_MS = 30 * SECOND;
const SHRINKING_SHARE = 0.05;

/** An observer's advice changes nothing, so in a busy cluster it would find the same again and again. */
export const shortestGapMs = ({ state }: View): number => (isManaging(state) ? SHORTEST_GAP_MS : MINUTE);

const sum = (machines: readonly Machine[], amountOf: (machine: Machine) => number): number =>
  machines.reduce((total, machine) => total + amountOf(machine), 0);
const clockOf = ({ clock }: Machine): number => clock?.lastPodEventAtMs ?? 0;

/** What was last found of a node, unless its pods have changed since. */
export function examinationOf(view: View, machine: Machine) {
  const examined = view.state.examined.get(machine.subject.name);
  return examined?.concern === "consolidation" && examined.atMs >= clockOf(machine) ? examined : undefined;
}

const refusalIn = (examined: ReturnType<typeof examinationOf>) =>
  examined?.finding?.kind === "NoCheaperOption" ? examined.finding : undefined;

/** A horizon grows as time passes, so a move that did not pay is weighed again once its horizon could have doubled. */
function gapAfter(view: View, { fruitless }: Search, candidates: readonly Machine[]): number {
  const horizonMs = candidates.reduce(
    (least, machine) => Math.min(least, refusalIn(examinationOf(view, machine))?.costs?.horizonMs ?? Infinity),
    Infinity,
  );
  return Math.min(SHORTEST_GAP_MS * 2 ** Math.min(fruitless, 5), Math.max(horizonMs, MINUTE), LONGEST_GAP_MS);
}

/** Whether time alone has changed the commitments. A search that ended just after that may have begun before it. */
const hasBillChanged = (view: View, last: Search): boolean =>
  turningPointsOf(view.state).some((atMs) => last.atMs < atMs + MINUTE && view.reached(atMs));

/** Covered nodes save only together, so no single one's finding shows that a move was just too soon. */
function hasCalmed(view: View, last: Search): boolean {
  const atMs = calmFromMs(view, last.pool);
  return commitmentsOf(view.state).length > 0 && last.atMs < atMs && view.reached(atMs);
}

export function isRoundDue(view: View, last: Search, candidates: readonly Machine[]): boolean {
  const { state } = view;
  const isOutdated = (machine: Machine): boolean => {
    const examined = examinationOf(view, machine);
    const { cause, costs } = refusalIn(examined) ?? {};
    const wasTooSoon = cause === "JustMoved" && machine.pool !== undefined && !hasJustMoved(view, machine.pool);
    return !examined || wasTooSoon || (cause === "DoesNotPay" && costs?.because !== "still");
  };
  const hasNews =
    state.facts.changedSeq > last.roundSeq ||
    hasBillChanged(view, last) ||
    hasCalmed(view, last) ||
    candidates.some(isOutdated);
  if (!hasNews || !view.reached(last.atMs + shortestGapMs(view))) return false;
  if (view.reached(last.atMs + gapAfter(view, last, candidates))) return true;
  const grownMicros = sum(candidates, (machine) => wasteOf(state, machine).micros) - last.wasteMicros;
  return grownMicros >= NOTABLE_WASTE * sum(candidates, (machine) => priceOf(state, machine) ?? 0);
}

/** Whether other nodes of the pool are about to come up too. No node waits for them for more than a minute at a time. */
export function isGathering(context: Context, pool: NodePool, candidates: readonly Machine[]): boolean {
  const isAboutTo = ({ pool: own, subject }: Machine) =>
    own === pool && (context.ledger.consolidatableAtMs(subject) ?? Infinity) - context.state.nowMs <= GATHER_MS;
  const afterMs = pool.consolidateAfter === "Never" ? 0 : pool.consolidateAfter;
  // A node that a repack gave back is nearly empty, and a plan made without it would fill it again.
  const { gaveBack, atMs = 0 } = context.state.setbacks.get(pool.name) ?? {};
  const firstUpAtMs = Math.max(Math.min(...candidates.map(clockOf)) + afterMs, gaveBack ? atMs : 0);
  return context.machines.some(isAboutTo) && !context.reached(firstUpAtMs + 2 * GATHER_MS);
}

const firstSeenAtMs = ({ machines }: View, pool: NodePool): number =>
  machines.reduce(
    (first, each) => (each.pool === pool ? Math.min(first, each.clock?.firstSeenAtMs ?? first) : first),
    Infinity,
  );

const terminatingAmong = once((pods: readonly Pod[]) => pods.filter(isTerminating));

/** Whether a notable share of the pool's pods is shutting down. Their room will soon be free, and a plan would buy it anew. */
export function isShrinking(view: View, pool: NodePool, last: Search | undefined): boolean {
  // The wait is bounded, because in some pools pods are always shutting down.
  const searchedAtMs = last?.atMs ?? view.state.setbacks.get(pool.name)?.atMs ?? firstSeenAtMs(view, pool);
  if (view.reached(searchedAtMs + 2 * LONGEST_GAP_MS)) return false;
  const own = view.machines.filter((machine) => machine.pool === pool && !machine.removal);
  const isAboutToGo = ({ status: { deletedAtMs = Infinity } }: Pod) =>
    deletedAtMs - view.state.nowMs <= GATHER_MS && !view.reached(deletedAtMs);
  const going = sum(own, ({ pods }) => terminatingAmong(pods).filter(isAboutToGo).length);
  return going > SHRINKING_SHARE * sum(own, ({ pods }) => pods.length);
}
