import { openUplink } from "../../log/fleet/open.ts";
import type { ConnectionOptions } from "../../log/kafka/connection.ts";
import type { FleetConfig } from "../../schemas/fleet/config.ts";
import type { FleetLink } from "./link.ts";

/** Summaries and orders travel where the log lies. */
export async function openFleetLink(
  config: { log: string; fleet: FleetConfig },
  options: ConnectionOptions,
): Promise<FleetLink> {
  return { ...config.fleet, uplink: await openUplink(config.log, options) };
}
