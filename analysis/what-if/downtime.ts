import { serviceKeyOf } from "../../projections/services.ts";
import type { State } from "../../projections/state.ts";
import { isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { isOnDrainingNode, isWanted } from "./pods.ts";

const isServing = (pod: Pod): boolean => pod.status.ready && !isTerminating(pod);

/** Follows the services that want a pod, have had a ready one, and have none. */
export class Downtime {
  readonly #served = new Set<string>();
  readonly #down = new Set<string>();
  readonly #changed = new Set<string>();

  /** Call it for a pod that is about to come, change or go. */
  note(pod: Pod): void {
    const service = serviceKeyOf(pod);
    if (service === undefined) return;
    if (isServing(pod)) this.#served.add(service);
    if (this.#served.has(service)) this.#changed.add(service);
  }

  servicesDown(state: State): number {
    // A StatefulSet makes an evicted pod again only once it is gone, and wants it all the while.
    const isMissed = (pod: Pod) =>
      isWanted(pod) || (pod.owner?.kind === "StatefulSet" && isTerminating(pod) && isOnDrainingNode(state, pod));
    for (const service of this.#changed) {
      const pods = [...state.model.byService.with(service)];
      if (pods.some(isMissed) && !pods.some(isServing)) this.#down.add(service);
      else this.#down.delete(service);
    }
    this.#changed.clear();
    return this.#down.size;
  }
}
