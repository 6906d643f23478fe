import type { Machine } from "../../projections/machines.ts";
import type { Host } from "../../projections/model/host.ts";
import { workloadKeyOf } from "../../projections/model/pod-index.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { Context } from "../core/context.ts";
import { tierOf } from "../core/evictions.ts";
import { isLeavingForPrice } from "../scheduling/downgrade.ts";
import { drainingInOrder, hardnessOf, movesFrom } from "../scheduling/moves.ts";
import { SchedulerPrediction, type Move } from "../scheduling/prediction.ts";
import { PlacementSandbox } from "../scheduling/sandbox.ts";

/** A repack of more pods gets no lookahead: replaying it for each eviction costs too much, and one stray pod matters little. */
const MOST_PODS = 300;
const STEPS_PER_PASS = 4_000_000;
const REORDERINGS = 3;
/** On how many nodes a pod that goes out of turn is tried, besides the one where it is expected. */
const MISHAPS = 4;
/** A drain uses up budget, so only for this long does it wait against what is not expected to happen. */
const CAUTIOUS_FOR_MS = 5 * MINUTE;

interface Order {
  moves: Move[];
  stranded: Move[];
  homes: ReadonlyMap<Pod, Host>;
}

const byTier = (moves: Move[]): Move[] => moves.sort((a, b) => tierOf(a.pod) - tierOf(b.pod));

/**
 * Finds an order in which the pods of running repacks would all land, and holds evictions to it. PDBs may release pods
 * in a different order, and a small pod that goes early can take the last place of a large one. So a pod goes out of
 * turn, or beside pods of another kind, only if the others would still land.
 */
export class Lookahead {
  readonly #sandbox: PlacementSandbox;
  readonly #prediction: SchedulerPrediction;
  readonly #refused = new Set<string>();
  /** The workloads that only caution has held back. */
  readonly #risky = new Set<string>();
  /** Pods that are on their way, in the order in which they left. The scheduler may take them in another. */
  readonly #flying: Move[];
  readonly #order?: Order;
  /** The pods of the nodes that are being drained for price. */
  readonly #optional: ReadonlySet<Move>;

  constructor(
    private readonly context: Context,
    hosts: ReadonlyMap<Machine, Host>,
    flying: readonly Move[],
  ) {
    this.#sandbox = new PlacementSandbox(context.state, [...hosts.values()]);
    this.#prediction = new SchedulerPrediction(this.#sandbox);
    this.#flying = [...flying];
    const gone = new Set(flying.map(({ pod }) => pod));
    const movesOf = (machines: Machine[]) =>
      machines
        .flatMap((machine) => movesFrom(machine, hosts.get(machine), isLeavingForPrice(context.state, machine)))
        .filter(({ pod }) => !gone.has(pod));
    const [draining, later] = [movesOf(drainingInOrder(context)), movesOf(leavingInOrder(context))];
    this.#optional = new Set(draining.filter(({ isForPrice }) => isForPrice));
    if (flying.length + draining.length + later.length <= MOST_PODS) this.#order = this.#bestOrder(draining, later);
  }

  /** Whether an order is known in which all the pods of this node land. */
  canEmpty({ pods }: Machine): boolean {
    return this.#order?.stranded.every(({ pod }) => !pods.includes(pod)) ?? false;
  }

  /** Whether the pod may go next. If so, it is taken to have gone. */
  admit(pod: Pod, { removal }: Machine): boolean {
    const order = this.#order;
    const move = order?.moves.find((each) => each.pod === pod);
    if (!order || !move) return true;
    const rest = order.moves.filter((each) => each !== move);
    const before = order.moves.slice(0, order.moves.indexOf(move)).filter((each) => !order.stranded.includes(each));
    const passesNone = (moves: readonly Move[]) => moves.every((each) => isAlike(each.pod, pod));
    const hasSteps = () => this.#prediction.stepsUsed < STEPS_PER_PASS;
    const survives = (first: readonly Move[]) =>
      !this.#refused.has(workloadKeyOf(pod)) && this.#play(rest, first).stranded.length <= order.stranded.length;
    // Drift and expiry do not wait for the sake of a saving.
    const isCautious = () => move.isForPrice && !this.context.reached((removal?.taintedAtMs ?? 0) + CAUTIOUS_FOR_MS);

    if (!passesNone(before) && hasSteps() && isCautious() && !this.#cannotStrand(move, before, order)) {
      this.#risky.add(workloadKeyOf(pod));
      return false;
    }
    const mayJump = passesNone(before) || (hasSteps() && survives([...this.#flying, move]));
    if (!mayJump || (!passesNone(this.#flying) && hasSteps() && !survives([move, ...this.#flying]))) {
      this.#refused.add(workloadKeyOf(pod));
      return false;
    }
    this.#flying.push(move);
    order.moves = rest;
    return true;
  }

  /**
   * The scheduler's choice is only a guess, and a wrong one undoes a drain that is half done. So the pods that are passed
   * must land even if this one, and all that are on their way, make for a node that they count on.
   */
  #cannotStrand(move: Move, before: readonly Move[], { homes }: Order): boolean {
    if ([this.#refused, this.#risky].some((held) => held.has(workloadKeyOf(move.pod)))) return false;
    const { placement } = this.#sandbox;
    const passed = before.flatMap((each): Move | Move[] =>
      this.#optional.has(each) ? { ...each, expected: homes.get(each.pod) } : [],
    );
    const first = [move, ...this.#flying];
    const shareLeftOn = (host: Host): number => {
      const coming = [...first, ...passed.filter(({ expected }) => expected === host)];
      const left = (name: "cpu" | "memory") =>
        coming.reduce((room, { pod }) => room - amountOf(pod.shape.requests, name), placement.roomOn(host)[name]) /
        amountOf(host.allocatable, name);
      return Math.min(left("cpu"), left("memory"));
    };
    const contested = [...new Set(passed.flatMap(({ expected }) => expected ?? []))]
      .map((host) => ({ host, left: shareLeftOn(host) }))
      .filter(({ host, left }) => left < 0 && !placement.hostFit(move.pod, host))
      .sort((a, b) => a.left - b.left);
    return contested.slice(0, MISHAPS).every(({ host }) => {
      const astray = first.map((each) => ({ ...each, expected: host }));
      return this.#play(passed, astray).stranded.every((each) => !passed.includes(each));
    });
  }

  /**
   * Tries orders until one strands no pod: the hardest pods first, which leaves least to chance; then node by node, as
   * the repack was rehearsed; then with the pods that were stranded first.
   */
  #bestOrder(draining: Move[], later: Move[]): Order {
    const hardestFirst = draining.toSorted((a, b) => hardnessOf(b.pod) - hardnessOf(a.pod));
    let best = this.#play([...byTier(hardestFirst), ...later]);
    for (let last = best, tries = 0; best.stranded.length > 0 && tries <= REORDERINGS; tries++) {
      const strandedFirst = [...new Set([...last.stranded, ...last.moves])].filter((move) => draining.includes(move));
      last = this.#play([...(tries === 0 ? draining : byTier(strandedFirst)), ...later]);
      if (last.stranded.length < best.stranded.length) best = last;
    }
    return best;
  }

  /** A pod that has no place when its turn comes gets another at the end, as its peers may have made it one. */
  #play(moves: Move[], first: readonly Move[] = this.#flying): Order {
    const leftOf = (some: readonly Move[]) => some.filter((move) => this.#prediction.move(move));
    return this.#sandbox.placement.trial(() => {
      const homeless = leftOf(first);
      const deferred = leftOf(moves);
      const ordered = [...moves.filter((move) => !deferred.includes(move)), ...deferred];
      const stranded = [...homeless, ...leftOf(deferred)];
      return { moves: ordered, stranded, homes: new Map(this.#prediction.landed) };
    });
  }
}

const isAlike = (a: Pod, b: Pod): boolean => sameValue(a.shape, b.shape) && workloadKeyOf(a) === workloadKeyOf(b);

function leavingInOrder({ state, ledger }: Context): Machine[] {
  const byInstance = new Map(Array.from(ledger.leaving, (machine) => [machine.instanceId, machine]));
  return state.plans.values().flatMap(({ remove, claims }) => {
    // The pods of a node whose replacements are not up would be stranded in any order.
    const up = [...claims, undefined].findIndex((claim) => claim === undefined || state.launches.has(claim));
    return remove.flatMap(({ instanceId, needs = 0 }) => (needs <= up && byInstance.get(instanceId)) || []);
  });
}
