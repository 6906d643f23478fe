import { priceOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod, PodShape } from "../../schemas/objects/pod.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { memo } from "../scheduling/memo.ts";
import type { Pass } from "../pass.ts";
import type { PoolStanding } from "../provisioning/pools.ts";
import { hostOfOffer, type Host } from "../scheduling/host.ts";
import type { Launch, PodPlan, PoolOffers, Unplaced } from "../scheduling/plan-types.ts";
import { planPods } from "../scheduling/plan.ts";
import { mainFamiliesOf, ofFamily } from "./families.ts";
import { Landing } from "./landing.ts";
import { isBetter, isRefusal, priceOfLaunches, type Proposal, type Refusal } from "./proposal.ts";
import { hardnessOf, movableOn, movesFrom, type Room } from "./room.ts";
import { collapsedBy, keptApart, spreadsOf, type Spread } from "./spread-rule.ts";

const STEPS_PER_PLAN = 200_000;
const STEPS_PER_POD = 20_000;
const STEPS_PER_HOST = 100;
/** How often room may be added for pods that the scheduler's spreading would strand. */
const TOP_UPS = 8;
const REFITS = 2;

const pinnedShapes = new WeakMap<PodShape, Map<string, PodShape>>();

interface Rehearsal {
  result: Proposal | Refusal;
  collapsed: Spread[];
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

interface Limits {
  /** Workloads that must have two places. */
  apart?: readonly Spread[];
  /** The only instance family to launch. */
  family?: string;
}

/** The nodes with the hardest pods go first, while there is most room and most budget. */
function inDrainOrder(machines: readonly Machine[]): Machine[] {
  const ranked = machines.map((machine) => {
    const hardness = movableOn(machine).map(hardnessOf);
    return { machine, hardest: Math.max(0, ...hardness), pods: hardness.length };
  });
  return ranked.sort((a, b) => b.hardest - a.hardest || b.pods - a.pods).map(({ machine }) => machine);
}

/** Works out what it would take to do without some nodes, by the same model that provisions. */
export class Proposer {
  stepsUsed = 0;
  readonly #pools: PoolOffers[];

  constructor(
    private readonly pass: Pass,
    private readonly room: Room,
    private readonly standings: readonly PoolStanding[],
    { widensSpot = false } = {},
  ) {
    this.#pools = standings.flatMap(({ offering }) => (offering ? [{ ...offering(), widensSpot }] : []));
  }

  /** The cheapest launches that would hold the pods if they could be put anywhere at will. */
  propose(unordered: readonly Machine[], { apart = [], family }: Limits = {}): Proposal | Refusal {
    const machines = inDrainOrder(unordered);
    const going = new Set(machines);
    const pods = machines.flatMap(movableOn);
    const hosts = Array.from(this.room.hosts, ([machine, host]) =>
      going.has(machine) ? { ...host, closed: true, pods: [] } : host,
    );
    const plan = this.#plan(keptApart(pods, apart), hosts, ofFamily(this.#pools, family));
    const removedMicros = machines.reduce((sum, machine) => sum + (priceOf(this.pass.state, machine) ?? 0), 0);
    const { launches } = plan;
    return (
      this.#refusalOf(plan, machines) ?? {
        machines,
        pods,
        launches,
        removedMicros,
        savingMicros: removedMicros - priceOfLaunches(launches),
      }
    );
  }

  /**
   * Plays a proposal through as kube-scheduler would, and adds what it then lacks. The scheduler gives every node much
   * the same mix of pods, so where a fleet of mixed shapes comes out short, one of a single family may be cheaper.
   */
  rehearse(proposal: Proposal, options: { keepSpread: boolean }): Proposal | Refusal {
    let best = this.#rehearseApart(proposal, options);
    // Spot needs its breadth of types more than it needs a uniform fleet.
    const hasSpot = proposal.launches.some(({ offer }) => offer.capacityType === "spot");
    const families = hasSpot ? [] : mainFamiliesOf(proposal.launches);
    for (const family of families.length > 1 ? families : []) {
      const uniform =
        !isRefusal(best) && best.savingMicros === proposal.savingMicros
          ? undefined
          : this.propose(proposal.machines, { family });
      if (!uniform || !isBetter(uniform, best)) continue;
      const result = this.#rehearseApart(uniform, options, family);
      if (isBetter(result, best)) best = result;
    }
    return best;
  }

  #rehearseApart(proposal: Proposal, { keepSpread }: { keepSpread: boolean }, family?: string): Proposal | Refusal {
    const first = this.#rehearse(proposal, family);
    if (isRefusal(first.result) || first.collapsed.length === 0) return first.result;
    const apart = this.propose(proposal.machines, { apart: first.collapsed, family });
    const second = isRefusal(apart) ? first : this.#rehearse(apart, family);
    const [still] = second.collapsed;
    if (!isRefusal(second.result) && !still) return second.result;
    if (!keepSpread) return first.result;
    const { pod } = (still ?? first.collapsed[0]) as Spread;
    return {
      finding: { kind: "NoCheaperOption", cause: "Spread", priceMicros: proposal.removedMicros, pod: keyOf(pod) },
      pods: [pod],
    };
  }

  /** What is added for stranded pods leaves other nodes roomier, so the fleet is then packed again zone by zone as it filled. */
  #rehearse(proposal: Proposal, family: string | undefined): Rehearsal {
    let best = this.#topUp(proposal, family);
    for (let last = best, refits = 0; refits < REFITS && !isRefusal(last.result); refits++) {
      const { result } = last;
      if (!isRefusal(best.result) && best.result.savingMicros >= proposal.savingMicros) break;
      const pinned = result.pods.flatMap((pod) => {
        const to = result.destinations?.get(pod);
        const zone = typeof to === "number" ? result.launches[to]?.offer.zone : undefined;
        return zone === undefined ? [] : [pinnedTo(zone, pod)];
      });
      const { launches } = this.#plan(pinned, [], ofFamily(this.#pools, family));
      if (priceOfLaunches(launches) >= priceOfLaunches(result.launches)) break;
      last = this.#topUp({ ...proposal, launches }, family);
      if (last.collapsed.length <= best.collapsed.length && isBetter(last.result, best.result)) best = last;
    }
    return best;
  }

  #topUp(proposal: Proposal, family: string | undefined): Rehearsal {
    const { machines, pods, removedMicros } = proposal;
    let { launches } = proposal;
    for (let topUps = 0; ; topUps++) {
      const { landing, fresh, stranded, collapsed } = this.#land(proposal, launches);
      const [first] = stranded;
      if (!first) {
        const destinations = new Map(
          Array.from(landing.landed, ([pod, host]) => [pod, host.name ?? fresh.indexOf(host)]),
        );
        return {
          result: {
            machines,
            pods,
            launches,
            removedMicros,
            savingMicros: removedMicros - priceOfLaunches(launches),
            destinations,
          },
          collapsed,
        };
      }
      const strandedPods = stranded.map(({ pod }) => pod);
      const hosts = landing
        .hostsAfter()
        .map((host) => ({ ...host, closed: true, pods: host.pods.filter((pod) => !strandedPods.includes(pod)) }));
      const more =
        topUps < TOP_UPS ? this.#plan(strandedPods, hosts, ofFamily(this.#poolsAfter(launches), family)).launches : [];
      if (more.length === 0) {
        return {
          result: {
            finding: { kind: "PodsDoNotFit", pod: keyOf(first.pod), rejection: first.rejection },
            pods: strandedPods,
          },
          collapsed,
        };
      }
      launches = [...launches, ...more];
    }
  }

  #land({ machines, pods }: Proposal, launches: readonly Launch[]) {
    const going = new Set(machines);
    const hosts = new Map(
      Array.from(this.room.hosts, ([machine, host]) => [
        machine,
        going.has(machine) ? { ...host, closed: true } : host,
      ]),
    );
    const fresh = launches.map(({ pool, offer, labels }, index) =>
      hostOfOffer(`new node ${index}`, offer, pool.template.taints, labels),
    );
    const landing = new Landing(this.pass.state, [...hosts.values(), ...fresh], pods);
    const spreads = spreadsOf(pods, landing.scorer);
    const stranded = machines.flatMap((machine) =>
      movesFrom(machine, hosts.get(machine)).flatMap((move) => {
        const refusal = landing.move(move);
        return refusal ? [{ pod: move.pod, ...refusal }] : [];
      }),
    );
    this.stepsUsed += landing.stepsUsed + STEPS_PER_HOST * hosts.size;
    return { landing, fresh, stranded, collapsed: collapsedBy(spreads, landing.scorer) };
  }

  #poolsAfter(launches: readonly Launch[]): PoolOffers[] {
    return this.#pools.map((offered) => {
      const own = launches.filter(({ pool }) => pool === offered.pool);
      const taken = (name: string) =>
        own.reduce(
          (sum, launch) =>
            sum +
            Math.max(...launch.alternatives.map(({ capacity }) => (name === "nodes" ? 1 : (capacity[name] ?? 0)))),
          0,
        );
      return {
        ...offered,
        headroom: Object.fromEntries(
          Object.entries(offered.headroom).map(([name, left]) => [name, Math.max(left - taken(name), 0)]),
        ),
      };
    });
  }

  #plan(pods: readonly Pod[], hosts: readonly Host[], pools: readonly PoolOffers[]): PodPlan {
    const steps =
      STEPS_PER_PLAN + STEPS_PER_POD * pods.length + STEPS_PER_HOST * hosts.length * Math.min(pods.length, 100);
    const plan = planPods({ state: this.pass.state, pods, hosts, pools, steps });
    this.stepsUsed += plan.stepsUsed + STEPS_PER_HOST * hosts.length;
    return plan;
  }

  #refusalOf({ unplaced, deferred }: PodPlan, machines: readonly Machine[]): Refusal | undefined {
    const all: Unplaced[] = [...unplaced, ...deferred.map((pod) => ({ pod, pools: [] }))];
    const [first] = all;
    if (!first) return undefined;
    const poolName = machines[0]?.poolName;
    const obstacle = this.standings.find(({ name }) => name === poolName)?.obstacle?.detail;
    const rejection = obstacle
      ? undefined
      : (first.pools.find(({ pool }) => pool === poolName) ?? first.pools[0])?.rejection;
    return {
      finding: { kind: "PodsDoNotFit", pod: keyOf(first.pod), rejection, obstacle },
      pods: all.map(({ pod }) => pod),
    };
  }
}
