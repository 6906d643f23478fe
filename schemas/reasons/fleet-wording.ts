import type { Refusal } from "../fleet/permit.ts";
import { counted, listed } from "../values/text.ts";
import { formatTimeNear } from "../values/time.ts";
import type { FleetHold } from "./fleet.ts";

export function describeRefusal({ limit, cause, allowed = 0 }: Refusal): string {
  if (cause === "turn") return `other clusters under limit ${limit} asked first`;
  if (cause === "unacknowledged") return `some clusters have yet to acknowledge limit ${limit}`;
  if (allowed === 0) return `limit ${limit} allows no disruption`;
  return `limit ${limit} allows ${counted(allowed, cause === "nodes" ? "node" : "cluster")} at a time, and is used up`;
}

export function describeFleetHold(hold: FleetHold, nowMs: number): string {
  switch (hold.kind) {
    case "Permit":
      return hold.refusal
        ? `Due to go, but it needs a permit, and the hub last answered that ${describeRefusal(hold.refusal)}.`
        : `Due to go, but it needs a permit under the fleet's policy (${listed(hold.limits)}), and the hub has not answered.`;
    case "Freeze": {
      const until = hold.untilMs === undefined ? "until it is thawed" : `until ${formatTimeNear(hold.untilMs, nowMs)}`;
      const late = (hold.untilMs ?? Infinity) < nowMs ? " That time has passed, but the hub has not lifted it." : "";
      return `Freeze ${hold.freeze} (${hold.because}) stops voluntary disruption ${until}.${late}`;
    }
    case "RolloutHalted":
      return `Rollout ${hold.rollout} is halted, so no node of EC2NodeClass ${hold.nodeClass} is replaced by choice.`;
    case "AwaitingHub":
      return "Due to go, but fleet.join is required, and no hub has given this cluster its orders yet.";
  }
}
