/** Plays a replacement through as kube-scheduler would, and adds what it then lacks. */
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod, PodShape } from "../../schemas/objects/pod.ts";
import { LABEL } from "../../schemas/well-known.ts";
import type { PoolOffers } from "../offers/standings.ts";
import { takenBy } from "../offers/usage.ts";
import { daemonsDue } from "../scheduling/daemons.ts";
import { hostOfOffer } from "../scheduling/host.ts";
import { movesFrom } from "../scheduling/moves.ts";
import type { PlannedLaunch } from "../scheduling/plan-types.ts";
import { SchedulerPrediction } from "../scheduling/prediction.ts";
import { mainFamiliesOf, ofFamily } from "./families.ts";
import type { ReplacementFinder } from "./finder.ts";
import { isBetter, isRefusal, priceOfLaunches, type Refusal, type Replacement } from "./replacement.ts";
import { crowdedAmong, crowdingOf, isCollapsed, spreadsOf, type Crowded } from "./spread-rule.ts";

/** How often room may be added for pods that the scheduler's spreading would strand. */
const TOP_UPS = 8;
const TOP_UPS_IN_HASTE = 2;
const REFITS = 2;
/** A plan of this size may well be the whole pool, with no later one to make up for it, so it may overrun the pass. */
const ALWAYS_REFINED_PODS = 400;

const pinnedShapes = new WeakMap<PodShape, Map<string, PodShape>>();

interface Rehearsal {
  result: Replacement | Refusal;
  crowded: Crowded[];
}

/** The pod, held to a zone in place of its rule to spread over zones. */
function pinnedTo(zone: string, pod: Pod): Pod {
  const byZone = memo(pinnedShapes, pod.shape, () => new Map());
  const shape = memo(byZone, zone, () => ({
    ...pod.shape,
    nodeSelector: { ...pod.shape.nodeSelector, [LABEL.zone]: zone },
    spread: pod.shape.spread?.filter(({ topologyKey }) => topologyKey !== LABEL.zone),
  }));
  return { ...pod, shape };
}

export interface RehearsalOptions {
  /** Whether to refuse a plan that would leave a workload which asks to be spread in too few places. */
  keepSpread: boolean;
  /** Asks only whether it can be done, and looks for nothing cheaper. */
  isRough?: boolean;
}

interface Stage extends RehearsalOptions {
  finder: ReplacementFinder;
  /** The only instance family to launch. */
  family?: string;
}

const mayRefine = ({ finder, isRough }: Stage, { pods }: Replacement): boolean =>
  !isRough && (finder.hasSteps || pods.length <= ALWAYS_REFINED_PODS);

function poolsAfter(pools: readonly PoolOffers[], launches: readonly PlannedLaunch[]): PoolOffers[] {
  return pools.map((offered) => {
    const own = launches.filter(({ pool }) => pool === offered.pool);
    const taken = (name: string) =>
      own.reduce(
        (sum, { alternatives }) => sum + Math.max(...alternatives.map(({ capacity }) => takenBy(capacity, name))),
        0,
      );
    const remainingLimits = Object.entries(offered.remainingLimits).map(
      ([name, left]) => [name, Math.max(left - taken(name), 0)] as const,
    );
    return { ...offered, remainingLimits: Object.fromEntries(remainingLimits) };
  });
}

/** Evicts the pods one by one, with these launches in place. It changes the sandbox, so it belongs in a trial. */
function land({ finder }: Stage, { machines, pods }: Replacement, launches: readonly PlannedLaunch[]) {
  const { sandbox } = finder;
  const { placement, scorer } = sandbox;
  const receivers = sandbox.receiversFor(machines.flatMap((machine) => finder.hostOf(machine) ?? []));
  const fresh = launches.map(({ pool, offer, labels }, index) =>
    hostOfOffer(`planned node ${index}`, offer, pool.template.taints, labels),
  );
  for (const host of fresh) {
    placement.addHost(host);
    for (const daemon of daemonsDue(placement.state, host)) placement.place(daemon, host);
  }
  const prediction = new SchedulerPrediction(sandbox, [...receivers, ...fresh]);
  const spreads = spreadsOf(pods, scorer, { launches: launches.length > 0 });
  const stranded = machines.flatMap((machine) =>
    movesFrom(machine, finder.hostOf(machine), finder.savingIn !== undefined).flatMap((move) => {
      const refusal = prediction.move(move);
      return refusal ? [{ ...move, ...refusal }] : [];
    }),
  );
  finder.stepsUsed += prediction.stepsUsed;
  const destinations = new Map(Array.from(prediction.landed, ([pod, host]) => [pod, host.name ?? fresh.indexOf(host)]));
  return { destinations, stranded, crowded: crowdedAmong(spreads, scorer) };
}

function topUp(stage: Stage, replacement: Replacement): Rehearsal {
  const { finder, family } = stage;
  const { placement } = finder.sandbox;
  const { machines, pods, removedMicros } = replacement;
  let { launches } = replacement;
  for (let topUps = 0; ; topUps++) {
    const { destinations, stranded, crowded, more } = placement.trial(() => {
      const landed = land(stage, replacement, launches);
      for (const { pod, from } of landed.stranded) if (from) placement.remove(pod, from);
      const mayAdd = topUps < (finder.hasSteps || pods.length <= ALWAYS_REFINED_PODS ? TOP_UPS : TOP_UPS_IN_HASTE);
      const left = mayAdd ? landed.stranded.map(({ pod }) => pod) : [];
      const pools = ofFamily(poolsAfter(finder.pools, launches), family);
      return {
        ...landed,
        more: left.length > 0 ? finder.plan({ pods: left, hosts: [], placement, pools }).launches : [],
      };
    });
    const [first] = stranded;
    if (!first) {
      const savingMicros = removedMicros - priceOfLaunches(launches);
      return { result: { machines, pods, launches, removedMicros, savingMicros, destinations }, crowded };
    }
    if (more.length === 0) {
      const finding = { kind: "PodsDoNotFit", pod: keyOf(first.pod), rejection: first.rejection } as const;
      return { result: { finding, pods: stranded.map(({ pod }) => pod) }, crowded };
    }
    launches = [...launches, ...more];
  }
}

/** What is added for stranded pods leaves other nodes roomier, so the fleet is then packed again zone by zone as it filled. */
function refit(stage: Stage, replacement: Replacement): Rehearsal {
  const { finder, family } = stage;
  let best = topUp(stage, replacement);
  for (
    let last = best, refits = 0;
    refits < REFITS && mayRefine(stage, replacement) && !isRefusal(last.result);
    refits++
  ) {
    const { result } = last;
    if (!isRefusal(best.result) && best.result.savingMicros >= replacement.savingMicros) break;
    const pinned = result.pods.flatMap((pod) => {
      const to = result.destinations?.get(pod);
      const zone = typeof to === "number" ? result.launches[to]?.offer.zone : undefined;
      return zone === undefined ? [] : [pinnedTo(zone, pod)];
    });
    const { launches } = finder.plan({ pods: pinned, hosts: [], pools: ofFamily(finder.pools, family) });
    if (priceOfLaunches(launches) >= priceOfLaunches(result.launches)) break;
    last = topUp(stage, { ...replacement, launches });
    if (crowdingOf(last.crowded) <= crowdingOf(best.crowded) && isBetter(last.result, best.result)) best = last;
  }
  return best;
}

function keepApart(stage: Stage, replacement: Replacement): Replacement | Refusal {
  const { finder, family, keepSpread, isRough } = stage;
  const first = refit(stage, replacement);
  if (isRefusal(first.result) || first.crowded.length === 0 || (isRough && !keepSpread)) return first.result;
  const apart = finder.find(replacement.machines, { apart: first.crowded, family });
  const second = isRefusal(apart) ? first : refit(stage, apart);
  const best = !isRefusal(second.result) && crowdingOf(second.crowded) < crowdingOf(first.crowded) ? second : first;
  const pod = keepSpread ? best.crowded.find(isCollapsed)?.pod : undefined;
  if (!pod) return best.result;
  return {
    finding: { kind: "NoCheaperOption", cause: "Spread", priceMicros: replacement.removedMicros, pod: keyOf(pod) },
    pods: [pod],
  };
}

/**
 * The scheduler gives every node much the same mix of pods, so where a fleet of mixed shapes comes out short, one of a
 * single family may be cheaper.
 */
export function rehearse(
  finder: ReplacementFinder,
  replacement: Replacement,
  options: RehearsalOptions,
): Replacement | Refusal {
  const stage = { ...options, finder };
  let best = keepApart(stage, replacement);
  // Spot needs its breadth of types more than it needs a uniform fleet.
  const hasSpot = replacement.launches.some(({ offer }) => offer.capacityType === "spot");
  const families = hasSpot ? [] : mainFamiliesOf(replacement.launches);
  for (const family of families.length > 1 ? families : []) {
    if (!mayRefine(stage, replacement) || (!isRefusal(best) && best.savingMicros === replacement.savingMicros)) break;
    const uniform = finder.find(replacement.machines, { family });
    const result = isBetter(uniform, best) ? keepApart({ ...stage, family }, uniform) : best;
    if (isBetter(result, best)) best = result;
  }
  return best;
}
