import type { Machine } from "../../projections/machines.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Hold } from "../../schemas/reasons/holds.ts";
import type { Context } from "../core/context.ts";
import { isUnhurried } from "../core/drain-care.ts";
import { evictionHold } from "../core/evictions.ts";
import { podProtection } from "../core/pods.ts";
import { serves } from "../core/services.ts";
import { isOnItsWayOut } from "../core/tolerant-pods.ts";
import type { Pacing } from "./pacing.ts";
import type { PdbAllowances } from "./pdbs.ts";
import type { PromisedRoom } from "./promised-room.ts";
import { ServicePace } from "./service-pace.ts";
import { hasSuccessor, isLastReady, spare, surgeHoldOf } from "./surges.ts";

/** The part of the gate that says when each pod of a drain may go. */
export class Evictions {
  readonly #pace: ServicePace;

  constructor(
    private readonly context: Context,
    private readonly pdbs: PdbAllowances,
    private readonly pacing: Pacing,
    private readonly room: PromisedRoom,
  ) {
    this.#pace = new ServicePace(context);
  }

  /**
   * Gives what protects the pod, or else whether it may go now: where it `needsPlace`, it may have to wait for one. While
   * it `hasTime`, its service is kept up, and the answer may be to start its successor first.
   */
  admit(
    pod: Pod,
    from: Machine,
    { needsPlace, hasTime }: { needsPlace: boolean; hasTime: boolean },
  ): Hold | boolean | "surge" {
    const { context } = this;
    const mayWait = hasTime && !isOnItsWayOut(context, pod);
    const surging = mayWait ? surgeHoldOf(context, pod, this.#pace.stays) : undefined;
    // A surged pod's place is taken by its successor already.
    if (surging || pod.surged) return surging ?? evictionHold(context, pod) ?? true;
    const answer =
      mayWait && isUnhurried(from) && serves(pod) ? this.#keepServing(pod, from) : evictionHold(context, pod);
    if (typeof answer !== "object") return (!needsPlace || this.#takePlace(pod, from)) && (answer ?? true);
    if (needsPlace) this.pacing.reserve(pod, from);
    return answer;
  }

  /** Whether its service has no other pod that serves and stays. */
  isLastReady(pod: Pod): boolean {
    return serves(pod) && isLastReady(this.context, pod, this.#pace.stays);
  }

  hasSuccessor(pod: Pod): boolean {
    return hasSuccessor(this.context, pod, this.#pace.stays);
  }

  /** Counts an eviction against the pod's PDBs, whose status may not show it yet. */
  count(pod: Pod): void {
    this.pdbs.spend(pod);
    this.#pace.spend(pod);
  }

  serviceSizeOf(pod: Pod) {
    return this.#pace.sizeOf(pod);
  }

  #takePlace(pod: Pod, from: Machine): boolean {
    return this.pacing.admit(pod, from) || (this.room.isDueToWait(pod, from) && this.pacing.admitUnplaced(pod));
  }

  #keepServing(pod: Pod, from: Machine): Hold | "surge" | undefined {
    const { context } = this;
    if (this.pdbs.yieldsTo(pod)) return podProtection(context, pod) ?? "surge";
    const hold = evictionHold(context, pod) ?? (this.pdbs.covers(pod) ? undefined : this.#paceHold(pod, from));
    return hold ?? (this.isLastReady(pod) ? spare(context, pod, from) : undefined);
  }

  /** Successors that can land only once this pod has gone are not worth its waiting for. */
  #paceHold(pod: Pod, from: Machine): Hold | undefined {
    const hold = this.#pace.hold(pod, from);
    const isInTheirWay = hold && from.removal?.plan !== undefined && this.room.isDueToWait(pod, from);
    return isInTheirWay && !this.isLastReady(pod) ? this.#pace.hold(pod, from, { excusesPending: true }) : hold;
  }
}
