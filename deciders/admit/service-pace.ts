import type { Machine } from "../../projections/machines.ts";
import { serviceKey, serviceKeyOf, serviceOf } from "../../projections/services.ts";
import { podRefOf } from "../../schemas/commands/common.ts";
import { actionKey, type CommandOf } from "../../schemas/commands/index.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { sampleOf } from "../../schemas/reasons/holds.ts";
import { HOUR, SECOND } from "../../schemas/values/time.ts";
import { isHomeless, patienceMsOf, replicasOf, serves } from "../core/services.ts";
import { mayGoDown } from "../core/tolerant-pods.ts";
import type { HoldOf, View } from "../core/view.ts";
import { shiftOverPod } from "../core/zonal-shift.ts";

/** Time for a pod's end and its replacement to be seen. */
export const SEEN_WITHIN_MS = 10 * SECOND;
/** A service that always has new pods starting would otherwise hold a node for ever. */
const LONGEST_PACE_MS = 2 * HOUR;

type Size = NonNullable<CommandOf<"EvictPod">["service"]>;

interface Moving {
  /** By UID. */
  pods: Set<string>;
  /** By service: how many pods it had when its latest was told to move. */
  sizes: Map<string, number>;
}

/** Paces a service that has no PDB, as one would that let a quarter of its pods, and at least one, be unready. */
export class ServicePace {
  #moving?: Moving;

  constructor(private readonly view: View) {}

  /** Whether it serves, and has not been told to move in this pass or just before it. */
  readonly stays = (pod: Pod): boolean =>
    serves(pod) && !this.#recent().pods.has(pod.uid) && !shiftOverPod(this.view, pod);

  hold(pod: Pod, from: Machine, { excusesPending = false } = {}): HoldOf<"Paced"> | undefined {
    const { view } = this;
    const { taintedAtMs = Infinity, absent } = from.removal ?? {};
    if (serviceKeyOf(pod) === undefined) return undefined;
    const replicas = this.#replicasOf(pod);
    const excused = replicas.filter(
      (other) =>
        (other !== pod && shiftOverPod(view, other) !== undefined) ||
        (!other.status.ready && ((excusesPending && other.status.unschedulable) || !this.#isAwaited(other, pod, from))),
    );
    const pods = this.#sizeOf(pod, replicas) - excused.length;
    const allowed = Math.max(1, Math.floor(pods / 4));
    const unready = pods - replicas.filter((other) => other === pod || this.stays(other)).length;
    if (unready < allowed || view.reached(taintedAtMs + (absent?.sinceTaintMs ?? 0) + LONGEST_PACE_MS))
      return undefined;
    const place = (other: Pod) => view.state.pods.placeOf(keyOf(other)) ?? 0;
    const starting = replicas.filter((other) => !other.status.ready && !excused.includes(other));
    const names = starting.sort((a, b) => place(a) - place(b)).map(keyOf);
    return { kind: "Paced", pod: keyOf(pod), pods, allowed, starting: sampleOf(names) };
  }

  /** For the command that moves the pod, since its replacement may be seen only after it is gone. */
  sizeOf(pod: Pod): Size | undefined {
    // An eviction that is done but not yet seen must stay the same action, or it would be sent again.
    const eviction = { type: "EvictPod", pod: podRefOf(pod), node: pod.status.nodeName ?? "" } as const;
    const { action, outcome } = this.view.state.attempts.get(actionKey(eviction)) ?? {};
    if (action?.type === "EvictPod" && action.pod.uid === pod.uid && outcome?.result === "done") return action.service;
    const service = pod.surged ? undefined : serviceOf(pod);
    return service && { ...service, pods: this.#replicasOf(pod).length };
  }

  spend(pod: Pod): void {
    this.#recent().pods.add(pod.uid);
  }

  /** A StatefulSet makes its pod again only once the old one is gone, so until then the old one stands for it. */
  #replicasOf(pod: Pod): Pod[] {
    return [...replicasOf(this.view, pod)].filter(
      (other) => !other.surged && (!isTerminating(other) || other.owner?.kind === "StatefulSet"),
    );
  }

  #sizeOf(pod: Pod, replicas: readonly Pod[]): number {
    return Math.max(replicas.length + this.#unmade(pod), this.#recent().sizes.get(serviceKeyOf(pod) ?? "") ?? 0);
  }

  /** The pods of its StatefulSet that have just left a drain, and have yet to be made again. */
  #unmade({ owner, namespace }: Pod): number {
    if (owner?.kind !== "StatefulSet") return 0;
    const { machines, state, reached } = this.view;
    return machines
      .flatMap(({ removal, clock }) => (removal && clock ? clock.moves : []))
      .filter((move) => move.change === "left" && move.owner?.name === owner.name && !state.pods.has(move.pod))
      .filter((move) => move.pod.startsWith(`${namespace}/`) && !reached(move.atMs + SEEN_WITHIN_MS)).length;
  }

  /** One that has had its time is unready for its own reasons. One that came back to the node may go down with it. */
  #isAwaited(unready: Pod, by: Pod, from: Machine): boolean {
    if (unready.status.nodeName === by.status.nodeName && mayGoDown(from, unready)) return false;
    const sinceMs = unready.status.deletedAtMs ?? unready.createdAtMs ?? 0;
    return !this.view.reached(sinceMs + patienceMsOf(by)) && !isHomeless(this.view, unready);
  }

  #recent(): Moving {
    if (this.#moving) return this.#moving;
    const { state, reached } = this.view;
    const moving: Moving = { pods: new Set(), sizes: new Map() };
    for (const { action, outcome } of [...state.attempts.in("EvictPod"), ...state.attempts.in("SurgePod")]) {
      if (action.type !== "SurgePod" && (action.type !== "EvictPod" || !action.service)) continue;
      if (outcome && (outcome.result === "failed" || reached(outcome.atMs + SEEN_WITHIN_MS))) continue;
      moving.pods.add(action.pod.uid);
      if (action.type === "SurgePod" || !action.service) continue;
      const key = serviceKey(action.pod.namespace, action.service);
      moving.sizes.set(key, Math.max(moving.sizes.get(key) ?? 0, action.service.pods));
    }
    return (this.#moving = moving);
  }
}
