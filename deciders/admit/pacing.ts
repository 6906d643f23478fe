import type { Machine } from "../../projections/machines.ts";
import type { Host } from "../../projections/model/host.ts";
import { workloadKeyOf } from "../../projections/model/pod-index.ts";
import { machinesInRemoval } from "../../projections/per-machine.ts";
import type { ClockMove } from "../../schemas/clock.ts";
import { memo, once } from "../../schemas/memo.ts";
import { isWorkload, type Pod, type PodShape } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import type { Context } from "../core/context.ts";
import { finish, type Sliced } from "../core/sliced.ts";
import { hardSelectorsOf } from "../scheduling/constraints/pod-terms.ts";
import { addTo } from "../scheduling/counts.ts";
import { unboundMoves } from "../scheduling/moves.ts";
import { Placement } from "../scheduling/placement.ts";
import type { Move } from "../scheduling/prediction.ts";
import { hostsOf } from "../scheduling/projected-cluster.ts";
import { ARRIVES_WITHIN_MS, podsInTransit, REPLACED_WITHIN_MS, type InTransit } from "./in-transit.ts";
import { Lookahead } from "./lookahead.ts";

/** With this many places a pod is safe from any burst of evictions. */
const PLENTY = 1000;
const SCARCE = 8;

const dependsOnPeers = ({ shape }: Pod): boolean => hardSelectorsOf(shape).length > 0;

const needsOf = once(({ requests }: PodShape) => Object.entries(requests).filter(([, amount]) => amount > 0));

/** How many of one pod's places another can take at worst. */
function placesTaken({ shape: by }: Pod, { shape: of }: Pod): number {
  let taken = 1;
  if (by.requests !== of.requests)
    for (const [name, amount] of needsOf(of)) taken = Math.max(taken, Math.ceil(amountOf(by.requests, name) / amount));
  return taken;
}

interface Places {
  placement: Placement;
  hosts: Map<Machine, Host>;
  open: Host[];
  /** The pods that are on their way, each with the places that it has to spare. */
  flying: Map<Pod, { spare: number }>;
  flyingWorkloads: Map<string, number>;
  moving: Move[];
}

function fly({ flying, flyingWorkloads }: Places, pod: Pod, spare: number): void {
  if (!flying.has(pod)) addTo(flyingWorkloads, workloadKeyOf(pod), 1);
  flying.set(pod, { spare });
}

/**
 * Lets a repack evict a pod only if it, and every pod already on its way, has a place whatever order the scheduler takes
 * them in. With room to spare that is all of them at once; in a tight fleet it comes down to one at a time.
 */
export class Pacing {
  #places?: Places;
  /** By shape and labels: the places of pods whose places depend on nothing else. */
  readonly #counted = new Map<PodShape, Map<Labels, Map<string, number>>>();
  #lookahead?: Lookahead;
  #isOneUnseen?: boolean;

  constructor(private readonly context: Context) {}

  admit(pod: Pod, machine: Machine): boolean {
    if (!isWorkload(pod)) return true;
    return (
      !(this.#isOneUnseen ??= this.#awaitsStatefulPod()) &&
      this.#takePlace(pod, machine, () => this.lookahead.admit(pod, machine))
    );
  }

  /** For a pod that will have a place only once its drain is over. It goes when none of its kind is on its way. */
  admitUnplaced(pod: Pod): boolean {
    const places = this.#look();
    if ((places.flyingWorkloads.get(workloadKeyOf(pod)) ?? 0) > Number(places.flying.has(pod))) return false;
    if (!places.flying.has(pod)) fly(places, pod, PLENTY);
    return true;
  }

  get lookahead(): Lookahead {
    const { hosts, moving } = this.#look();
    return (this.#lookahead ??= new Lookahead(this.context, hosts, moving));
  }

  #takePlace(pod: Pod, machine: Machine, mayGo = () => true): boolean {
    const places = this.#look();
    const { flying } = places;
    if (flying.has(pod)) return true;
    // Pods with hard rules about their peers move one by one, since each move changes where the next may go.
    if (dependsOnPeers(pod) && places.flyingWorkloads.has(workloadKeyOf(pod))) return false;
    let taken = 1;
    for (const [other, { spare }] of flying) {
      taken += placesTaken(other, pod);
      if (spare < placesTaken(pod, other)) return false;
    }
    const spare = this.#placesFor(pod, machine) - taken;
    if (spare < 0 || !mayGo()) return false;
    for (const [other, left] of flying) left.spare -= placesTaken(pod, other);
    fly(places, pod, spare);
    return true;
  }

  /** Keeps the last few places of a pod that has to wait, which smaller pods would otherwise take. */
  reserve(pod: Pod, machine: Machine): void {
    if (isWorkload(pod) && !dependsOnPeers(pod) && this.#count(pod, machine, SCARCE + 1) <= SCARCE)
      this.#takePlace(pod, machine);
  }

  #placesFor(pod: Pod, machine: Machine | undefined): number {
    const count = () => this.#count(pod, machine, PLENTY);
    if (pod.volumeClaims || dependsOnPeers(pod)) return count();
    const ofShape = memo(this.#counted, pod.shape, () => new Map());
    return memo(
      memo(ofShape, pod.labels, () => new Map()),
      pod.namespace,
      count,
    );
  }

  /** Counts the pod's places until it has found enough. */
  #count(pod: Pod, machine: Machine | undefined, enough: number): number {
    const { placement, hosts, open } = this.#look();
    const from = machine && hosts.get(machine);
    if (from) placement.remove(pod, from);
    const fits = placement.testFor(pod);
    const needs = needsOf(pod.shape);
    let places = 0;
    for (const host of open) {
      if (places >= enough) break;
      if (!fits(host)) continue;
      const usage = placement.requestsOn(host);
      const copies = needs.map(
        ([name, amount]) => (amountOf(host.allocatable, name) - (usage.get(name) ?? 0)) / amount,
      );
      places += pod.shape.hostPorts ? 1 : Math.floor(Math.min(...copies));
    }
    if (from) placement.place(pod, from);
    return places;
  }

  /** Between the end of a StatefulSet's pod and the making of the next, nothing shows what room it will take. */
  #awaitsStatefulPod(): boolean {
    const { context } = this;
    const isUnseen = ({ change, owner, pod, atMs }: ClockMove) =>
      change === "left" &&
      owner?.kind === "StatefulSet" &&
      !context.state.pods.has(pod) &&
      !context.reached(atMs + REPLACED_WITHIN_MS);
    return machinesInRemoval(context.state).some(({ clock }) => clock?.moves.some(isUnseen));
  }

  #look(): Places {
    return this.#places ?? finish(this.look());
  }

  /** Counts the places of the pods that are on their way. Whoever asks first would otherwise have it done in one go. */
  *look(): Sliced<Places> {
    if (this.#places) return this.#places;
    const { context } = this;
    const hosts = hostsOf(context);
    const all = [...hosts.values()];
    const unbound = unboundMoves(context).filter(
      ({ pod }) => !pod.status.unschedulable && !context.reached((pod.createdAtMs ?? 0) + ARRIVES_WITHIN_MS),
    );
    const moving: InTransit[] = [...unbound.slice(0, PLENTY), ...podsInTransit(context)];
    const places: Places = (this.#places = {
      placement: new Placement(context.state, all),
      hosts,
      open: all.filter(({ closed }) => !closed),
      flying: new Map(),
      flyingWorkloads: new Map(),
      moving: moving.map(({ pod, machine }) => ({ pod, from: machine && hosts.get(machine) })),
    });
    for (const { pod, machine } of moving) {
      yield;
      const count = this.#placesFor(pod, machine);
      const taken = moving.reduce((sum, other) => sum + (other.pod === pod ? 1 : placesTaken(other.pod, pod)), 0);
      // A pod that has no place cannot be protected, and must not hold up the others.
      if (count > 0) fly(places, pod, count - taken);
    }
    return places;
  }
}
