/** What holders of the Lease leave on it for each other, since it is all that they share while Kafka is away. */
import { z } from "zod";
import type { State } from "../../projections/state.ts";
import { Standing } from "../../schemas/fleet/orders.ts";
import { Voyage } from "../../schemas/lifeboat.ts";
import type { Lease, Notes } from "../lease.ts";

const VOYAGES = "kerf.dev/lifeboats";
const MOST_VOYAGES = 50;
const PINS = "kerf.dev/pinned-images";
/** An object's annotations are limited to 256 KiB, and a note must never keep the Lease from being renewed. */
const MOST_PINS_BYTES = 128 << 10;

/** A note that somebody has spoilt counts as none. */
function noteOn<T>({ notes }: Pick<Lease, "notes">, key: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(notes[key] ?? ""));
  } catch {
    return undefined;
  }
}

/** The lifeboats that have acted and that the cluster's log does not know of yet, oldest first. */
export const voyagesOn = (lease: Pick<Lease, "notes">): Voyage[] => noteOn(lease, VOYAGES, z.array(Voyage)) ?? [];

export const voyagesNote = (voyages: readonly Voyage[]): Notes => ({
  [VOYAGES]: voyages.length > 0 ? JSON.stringify(voyages.slice(-MOST_VOYAGES)) : null,
});

/** The fleet's image pins as the last writer had them, for a process that has not read as far or at all. */
export const pinsOn = (lease: Pick<Lease, "notes">): Standing | undefined => noteOn(lease, PINS, Standing);

/** Undefined while the Lease has them right. Permits and freezes are left out: a lifeboat needs none and breaks none. */
export function pinsNote({ notes }: Pick<Lease, "notes">, { facts: { fleet } }: State): Notes | undefined {
  const { orders } = fleet ?? {};
  const bare = { seq: 0, limits: [], permits: [], freezes: [], trials: [] };
  const pinned = orders?.pins.length ? { ...bare, fleet: orders.fleet, pins: orders.pins } : undefined;
  const text =
    fleet &&
    pinned &&
    JSON.stringify({ join: fleet.join, orders: pinned, permits: [], failures: [] } satisfies Standing);
  const note = text !== undefined && Buffer.byteLength(text) <= MOST_PINS_BYTES ? text : undefined;
  return note === notes[PINS] ? undefined : { [PINS]: note ?? null };
}
