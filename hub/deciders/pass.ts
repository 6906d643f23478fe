import type { HubCommand } from "../../schemas/fleet/records.ts";
import type { Member, Report } from "../../schemas/fleet/report.ts";
import type { FleetState } from "../log/state.ts";

export class FleetPass {
  readonly commands: HubCommand[] = [];
  wakeAtMs = Infinity;

  constructor(readonly state: FleetState) {}

  /** Whether that moment has come. If not, another pass is due then. */
  reached(atMs: number): boolean {
    if (atMs > this.state.nowMs) this.wakeAtMs = Math.min(this.wakeAtMs, atMs);
    return atMs <= this.state.nowMs;
  }
}

/** What a cluster says of another fleet log's permits, freezes and rollouts says nothing of this one's. */
export const ownReportOf = ({ facts }: FleetState, { report }: Member): Report | undefined =>
  report.orders?.fleet === facts.fleet ? report : undefined;
