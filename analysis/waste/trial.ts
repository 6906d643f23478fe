import { setImmediate } from "node:timers/promises";
import type { Context } from "../../deciders/core/context.ts";
import { finish } from "../../deciders/core/sliced.ts";
import { usagesOfMachines } from "../../deciders/offers/margin.ts";
import { poolStandings } from "../../deciders/offers/standings.ts";
import { hostOfOffer } from "../../deciders/scheduling/host.ts";
import { projectCluster, type ProjectedCluster } from "../../deciders/scheduling/projected-cluster.ts";
import { ReplacementFinder } from "../../deciders/search/finder.ts";
import { searchWindow } from "../../deciders/search/pool-search.ts";
import { isRefusal, narrow, type Replacement } from "../../deciders/search/replacement.ts";
import { vet } from "../../deciders/search/rules.ts";
import { wasteOf } from "../../deciders/search/waste.ts";
import { offeringOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { memo } from "../../schemas/memo.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { apportion } from "./amounts.ts";
import type { Suspect } from "./holds.ts";
import { runsOnlyJobs } from "./jobs.ts";

const WINDOW_NODES = 100;
/** Kerf's search tries each node alone, at the cost of a look at every other. Past this, windows are tried whole. */
const FULL_SEARCH_NODES = 300;
const PLANS_PER_WINDOW = 4;
/** Worth about a minute. */
const MOST_STEPS = 4_000_000_000;

export interface TrialOptions {
  signal?: AbortSignal;
  /** Told the share of the work that is done, from 0 to 1. */
  onProgress?: (share: number) => void;
  /** Whether it is known when Jobs end. If not, no pod is moved to a node that runs nothing else. */
  doJobsEnd?: boolean;
}

export interface Repacked {
  /** What the trial saved, by the node that it is put down to. */
  savedMicros: Map<Suspect, number>;
  /** The plan that took each node. */
  plans: Map<Suspect, Replacement>;
  /** Nodes that the steps ran out before. */
  untried: Set<Suspect>;
}

/** Repacks a cluster on paper, plan after plan, each starting from what the last one left. */
class Trial {
  stepsUsed = 0;
  readonly #cluster: ProjectedCluster;
  readonly #standings;
  /** A node that has taken pods is another `Machine` from then on. */
  readonly #current = new Map<string, Machine>();
  #launched = 0;

  constructor(
    private readonly context: Context,
    shut: ReadonlySet<Machine>,
  ) {
    this.#cluster = projectCluster(context, shut);
    this.#standings = poolStandings(context);
    for (const machine of this.#cluster.hosts.keys()) this.#current.set(machine.subject.name, machine);
  }

  /** No plan moves pods to these. Pending pods that are expected there still come. */
  close(machines: readonly Machine[]): void {
    const { hosts } = this.#cluster;
    for (const machine of machines) {
      const host = hosts.get(machine);
      if (host) hosts.set(machine, { ...host, closed: true });
    }
  }

  /** Takes away a node that nothing needs, and gives what that saves. */
  drop({ machine }: Suspect): number {
    const { margin } = this.#cluster;
    const usages = usagesOfMachines(this.context.state, [machine]);
    this.#cluster.margin = margin.after(usages);
    return margin.savingOf(usages).savingMicros;
  }

  /** Pending pods are about to land there. */
  isAwaited({ machine }: Suspect): boolean {
    return this.#cluster.receiving.has(machine);
  }

  /** Carries out the best plan for these nodes, if there is one. */
  repack(pool: NodePool, suspects: readonly Suspect[]): { plan: Replacement; gone: Suspect[] } | undefined {
    const { context } = this;
    const byMachine = new Map(
      suspects.map((each) => [this.#current.get(each.machine.subject.name) ?? each.machine, each]),
    );
    const window = [...byMachine.keys()];
    const widensSpot = window.some((machine) => offeringOf(machine)?.capacityType === "spot");
    const finder = new ReplacementFinder(context, this.#cluster, this.#standings, { widensSpot, savingIn: pool });
    function* whole(machines: readonly Machine[]) {
      const proposed = yield* finder.find(machines);
      const hoped = isRefusal(proposed) ? proposed : vet(context, pool, finder, proposed);
      const rehearsed = isRefusal(hoped) ? hoped : yield* finder.rehearse(hoped, { keepSpread: true });
      return isRefusal(rehearsed) ? rehearsed : vet(context, pool, finder, rehearsed);
    }
    const isSmall = context.machines.length <= FULL_SEARCH_NODES;
    const plan = isSmall ? finish(searchWindow(context, pool, finder, window)).best : finish(narrow(window, whole));
    this.stepsUsed += finder.stepsUsed;
    if (!plan) return undefined;
    this.#carryOut(plan);
    return { plan, gone: plan.machines.flatMap((machine) => byMachine.get(machine) ?? []) };
  }

  #reseat(reseated: NonNullable<Replacement["reseated"]>, fresh: readonly string[]): void {
    const chunks = new Map(
      Array.from(this.#cluster.chunks, ([host, held]) => [host, held.filter((chunk) => !reseated.has(chunk))]),
    );
    for (const [chunk, to] of reseated)
      memo(chunks, typeof to === "number" ? (fresh[to] ?? "") : to, () => []).push(chunk);
    this.#cluster.chunks = chunks;
  }

  #carryOut({ machines, launches, pods, destinations, reseated }: Replacement): void {
    const { hosts } = this.#cluster;
    const offers = launches.map(({ offer }) => offer);
    this.#cluster.margin = this.#cluster.margin.after(usagesOfMachines(this.context.state, machines), offers);
    for (const machine of machines) hosts.delete(machine);
    const fresh = launches.map(({ pool, offer, labels }) => {
      const name = `new/${++this.#launched}`;
      const host = { ...hostOfOffer(name, offer, pool.template.taints, labels), name };
      const machine: Machine = { subject: { kind: "Node", name }, labels: host.labels, pods: [] };
      hosts.set(machine, host);
      this.#current.set(name, machine);
      return name;
    });
    if (reseated) this.#reseat(reseated, fresh);
    for (const pod of pods) {
      const to = destinations?.get(pod);
      const before = this.#current.get((typeof to === "number" ? fresh[to] : to) ?? "");
      const host = before && hosts.get(before);
      if (!before || !host) continue;
      const after = { ...before, pods: [...before.pods, pod] };
      hosts.delete(before);
      hosts.set(after, { ...host, pods: [...host.pods, pod] });
      this.#current.set(after.subject.name, after);
    }
  }
}

/**
 * Lifts the blockers rank by rank, and repacks what each rank frees, along with the nodes that earlier ranks left. A
 * plan's saving goes to its nodes of the highest rank, by what each costs beyond its pods' needs.
 */
export async function trialRepack(
  context: Context,
  suspects: readonly Suspect[],
  options: TrialOptions,
): Promise<Repacked> {
  const isShut = ({ isWhole, hold }: Suspect) => isWhole || hold.culprit.kind === "Leaving";
  const trial = new Trial(context, new Set(suspects.filter(isShut).map(({ machine }) => machine)));
  if (!options.doJobsEnd) trial.close(context.machines.filter(runsOnlyJobs));
  const excess = new Map(suspects.map((each) => [each, wasteOf(context.state, each.machine)]));
  const left = new Set(
    suspects
      .filter((each) => !each.isWhole && !trial.isAwaited(each))
      .sort((a, b) => (excess.get(b)?.share ?? 0) - (excess.get(a)?.share ?? 0)),
  );
  const result: Repacked = { savedMicros: new Map(), plans: new Map(), untried: new Set(left) };
  const total = left.size;
  for (const each of suspects) if (each.isWhole) result.savedMicros.set(each, trial.drop(each));

  function repackWindow(pool: NodePool, window: readonly Suspect[], rank: number): void {
    for (let plans = 0; plans < PLANS_PER_WINDOW && trial.stepsUsed < MOST_STEPS; plans++) {
      const nodes = window.filter((each) => left.has(each));
      for (const each of nodes) result.untried.delete(each);
      const found = nodes.some((each) => each.rank === rank) ? trial.repack(pool, nodes) : undefined;
      if (!found) return;
      const highest = Math.max(...found.gone.map((each) => each.rank));
      const freed = found.gone.filter((each) => each.rank === highest);
      const weights = freed.map((each) => (excess.get(each)?.micros ?? 0) + 1);
      const shares = apportion(found.plan.savingMicros, weights);
      freed.forEach((each, at) => result.savedMicros.set(each, shares[at] ?? 0));
      for (const each of found.gone) {
        left.delete(each);
        result.plans.set(each, found.plan);
      }
    }
  }

  for (const rank of [...new Set(suspects.map((each) => each.rank))].sort((a, b) => a - b)) {
    for (const pool of context.state.pools.values()) {
      const own = [...left].filter(({ machine }) => machine.pool === pool);
      const queue = [...own.filter((each) => each.rank === rank), ...own.filter((each) => each.rank < rank)];
      while (queue[0]?.rank === rank) {
        repackWindow(pool, queue.splice(0, WINDOW_NODES), rank);
        options.onProgress?.(1 - result.untried.size / total);
        await setImmediate();
        options.signal?.throwIfAborted();
      }
    }
  }
  return result;
}
