/** Time in which Kerf could not act: it was down, or its view was stale. It brings no deadline of Kerf's own nearer. */
import type { Source } from "../schemas/observations.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { MutableState, State } from "./state.ts";

export const FURTHEST_BEHIND_MS = 10 * SECOND;

export const isStale = ({ facts, lost }: State, needed: readonly Source[]): boolean =>
  facts.behindMs > FURTHEST_BEHIND_MS || needed.some((source) => lost.has(source));

export function excuseDrains({ removals }: MutableState, forMs: number): void {
  for (const removal of removals.values()) {
    const { sinceStartMs = 0, sinceTaintMs = 0 } = removal.absent ?? {};
    removals.set(removal.instanceId, {
      ...removal,
      absent: { sinceStartMs: sinceStartMs + forMs, sinceTaintMs: sinceTaintMs + forMs },
      drainFromMs: removal.drainFromMs === undefined ? undefined : removal.drainFromMs + forMs,
    });
  }
}
