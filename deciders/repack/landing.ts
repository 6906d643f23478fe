import type { State } from "../../projections/state.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Rejection } from "../../schemas/reasons/rejections.ts";
import { daemonsDue } from "../scheduling/daemons.ts";
import type { Host } from "../scheduling/host.ts";
import { Placement } from "../scheduling/placement.ts";
import { Scorer } from "./scoring.ts";

/** kube-scheduler too stops looking once it has found this many nodes that fit. */
const ENOUGH_HOSTS = 100;
const STEPS_PER_FIT = 30;

/** A pod that is to move. `from` is absent for one that has no node. */
export interface Move {
  pod: Pod;
  from?: Host;
}

/** Plays out where pods would land if they were evicted one after another. Kerf binds none, so a plan must survive this. */
export class Landing {
  readonly landed = new Map<Pod, Host>();
  readonly scorer: Scorer;
  stepsUsed = 0;
  readonly #placement: Placement;
  readonly #open: Host[];
  #next = 0;

  /** `moving` is every pod that may be moved later. */
  constructor(
    state: State,
    private readonly hosts: readonly Host[],
    moving: readonly Pod[],
  ) {
    this.#placement = new Placement(state, hosts);
    this.#open = hosts.filter(({ closed }) => !closed);
    for (const host of this.#open) for (const daemon of daemonsDue(state, host)) this.#placement.place(daemon, host);
    this.scorer = new Scorer(this.#placement, hosts, moving);
  }

  /** Moves the pod to where the scheduler would put it. One that fits nowhere stays, and the reason is returned. */
  move({ pod, from }: Move): { rejection?: Rejection } | undefined {
    if (from) this.#take(pod, from);
    const fitting: Host[] = [];
    let rejection: Rejection | undefined;
    for (let tried = 0; tried < this.#open.length && fitting.length < ENOUGH_HOSTS; tried++) {
      const host = this.#open[this.#next++ % this.#open.length] as Host;
      const refusal = this.#placement.fit(pod, host);
      if (!refusal) fitting.push(host);
      rejection ??= refusal;
      this.stepsUsed += STEPS_PER_FIT;
    }
    const to = this.scorer.best(pod, fitting);
    if (to) this.landed.set(pod, to);
    const home = to ?? from;
    if (home) this.#put(pod, home);
    return to ? undefined : { rejection };
  }

  /** Moves all of them or none. Returns the first that fits nowhere. */
  moveAll(moves: readonly Move[]): { pod: Pod; rejection?: Rejection } | undefined {
    for (const [index, move] of moves.entries()) {
      const stranded = this.move(move);
      if (!stranded) continue;
      for (const earlier of moves.slice(0, index)) this.#undo(earlier);
      return { pod: move.pod, ...stranded };
    }
    return undefined;
  }

  /** Each host as it is after the moves so far, in the order given. */
  hostsAfter(): Host[] {
    return this.hosts.map((host) => ({ ...host, pods: this.#placement.podsOn(host) }));
  }

  #undo({ pod, from }: Move): void {
    const to = this.landed.get(pod);
    this.landed.delete(pod);
    if (to) this.#take(pod, to);
    if (from) this.#put(pod, from);
  }

  #take(pod: Pod, host: Host): void {
    this.#placement.remove(pod, host);
    this.scorer.count(pod, host, -1);
  }

  #put(pod: Pod, host: Host): void {
    this.#placement.place(pod, host);
    this.scorer.count(pod, host, 1);
  }
}
