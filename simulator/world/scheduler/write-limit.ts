import { SECOND } from "../../../schemas/values/time.ts";
import type { Cluster } from "../cluster.ts";

/** kube-scheduler's own limit on its calls, which is what makes a large burst of pods take seconds. */
export class WriteLimit {
  /** When the calls made so far would have ended, had none been part of a burst. */
  #paidUpAtMs = -Infinity;

  constructor(private readonly cluster: Cluster) {}

  /** Counts one write, and says how long it has to wait. */
  takeMs(): number {
    const { time, settings } = this.cluster;
    const gapMs = SECOND / settings.schedulerQps;
    this.#paidUpAtMs = Math.max(this.#paidUpAtMs, time.nowMs) + gapMs;
    return Math.max(Math.ceil(this.#paidUpAtMs - settings.schedulerBurst * gapMs - time.nowMs), 0);
  }
}
