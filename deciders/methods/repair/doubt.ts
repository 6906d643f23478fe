import type { Machine } from "../../../projections/machines.ts";
import type { BreakerCount, Outage } from "../../../schemas/reasons/repair.ts";
import type { RepairBreaker } from "./breaker.ts";
import type { Outages } from "./outages.ts";

/** What the other nodes say against this machine's repair. Where both speak, the breaker comes first. */
export function doubtsOf(
  machine: Machine,
  breaker: RepairBreaker,
  outages: Outages,
): { exceeded?: BreakerCount; outage?: Outage } {
  const exceeded = breaker.exceededFor(machine);
  if (!exceeded || exceeded.scope === "hour") return { exceeded, outage: outages.holding(machine) };
  // Nodes that never return from an outage would keep the breaker open on one another for ever.
  const stragglers = outages.stragglersWith(machine);
  if (!stragglers) return { exceeded };
  return {
    exceeded: breaker.exceededFor(machine, stragglers.nodes),
    outage: outages.holding(machine) ?? stragglers.turn,
  };
}
