import { setTimeout } from "node:timers/promises";
import { SECOND } from "../../schemas/values/time.ts";
import { NotFound, type LogAddress } from "../hub.ts";
import type { FleetView } from "./fleet-answers.ts";
import { Refusal } from "./refusal.ts";

const LOOK_EVERY_MS = SECOND / 4;

/** A hub answers before it has read a slow source. Until it has, it cannot say that a cluster is not there. */
export async function logOnceFound(
  fleet: FleetView,
  cluster: string,
  limitSeconds: number,
  signal: AbortSignal,
): Promise<LogAddress> {
  const deadlineMs = performance.now() + limitSeconds * SECOND;
  for (; ; await setTimeout(LOOK_EVERY_MS, undefined, { signal })) {
    try {
      return fleet.logOf(cluster);
    } catch (error) {
      const starting = error instanceof NotFound && fleet.status().problems.find(({ kind }) => kind === "Starting");
      if (!starting) throw error;
      if (performance.now() >= deadlineMs) throw new Refusal("Unavailable", starting.message);
    }
  }
}
