import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { systemClock } from "../clients/clock.ts";
import { openDownlink } from "../log/fleet/open.ts";
import { openLog } from "../log/open.ts";
import { FLEET_LOG } from "../schemas/fleet/records.ts";
import type { Hub, HubOptions } from "./hub.ts";
import { RunningHub } from "./running.ts";
import { placesOf } from "./sources/places.ts";
import { SourceShelf } from "./sources/shelf.ts";

/** Long, as the fleet log is the audit trail, and a hub that is off writes no keyframe. */
const RETENTION_DAYS = 400;
const FIRST_LOOK_MS = 5000;

/** Resolves once each source has been looked at, or after a few seconds if one is slow. */
export async function openHub({ sources, log: given, overrides, ...options }: HubOptions): Promise<Hub> {
  const places = await placesOf(sources);
  const [kafkas, folders] = [
    places.filter(({ kind }) => kind === "kafka"),
    places.filter(({ kind }) => kind === "folder"),
  ];
  const location = given ?? kafkas[0]?.location ?? (folders[0] && join(folders[0].location, FLEET_LOG));
  const log =
    location === undefined
      ? undefined
      : await openLog(location, { ...options, cluster: FLEET_LOG, retentionDays: RETENTION_DAYS });
  const downlinks = await Promise.all([...kafkas, ...folders].map((place) => openDownlink(place.location)));
  const shelf = new SourceShelf(places, options, overrides);
  const hub = new RunningHub({
    clock: systemClock,
    processId: randomUUID(),
    warn: options.warn,
    log,
    downlinks,
    shelf,
  });
  const started = new AbortController();
  void hub.start().then(() => started.abort());
  await systemClock.sleep(FIRST_LOOK_MS, started.signal);
  return hub;
}
