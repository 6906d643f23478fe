import type { Offering } from "../schemas/objects/catalog.ts";
import { termsOf, type PriceTerms } from "../schemas/price-terms.ts";
import { LABEL } from "../schemas/well-known.ts";
import { isEstimated, listedPrice, type PriceFacts } from "./list-price.ts";
import { isBilled, machinesOf, type Machine } from "./machines.ts";
import { reservationIdOf } from "./reservations.ts";
import { overlaysOf } from "./overlays/index.ts";
import type { State } from "./state.ts";

export { isEstimated, launchPriceOf, listedPrice, type PriceFacts } from "./list-price.ts";

/** What a machine runs as. Undefined until its type is settled. */
export function offeringOf(machine: Machine): Offering | undefined {
  const { labels, claim, instance } = machine;
  const label = (key: string) => labels[key] ?? claim?.labels[key];
  const instanceType = label(LABEL.instanceType) ?? instance?.instanceType;
  if (instanceType === undefined) return undefined;
  const bought = label(LABEL.capacityType) ?? label("eks.amazonaws.com/capacityType") ?? instance?.capacityType;
  const zone = label(LABEL.zone) ?? instance?.zone ?? "";
  if (bought === "reserved")
    return { instanceType, zone, capacityType: bought, reservationId: reservationIdOf(machine) };
  return { instanceType, zone, capacityType: bought?.toLowerCase() === "spot" ? "spot" : "on-demand" };
}

/** Whether it runs in a capacity reservation, as Karpenter labels one. */
export const isPrepaid = ({ labels, claim }: Machine): boolean =>
  (labels[LABEL.capacityType] ?? claim?.labels[LABEL.capacityType]) === "reserved";

export const termsOfMachine = ({ labels, claim }: Machine): PriceTerms => termsOf(labels, claim?.labels);

/** The price that a NodeOverlay gives a machine. It goes by what the machine's offer had, and by no label added since. */
export function overlaidPriceOf(state: State, machine: Machine) {
  const overlays = overlaysOf(state);
  const offering = overlays && offeringOf(machine);
  if (!offering || machine.poolName === undefined) return undefined;
  const terms = termsOfMachine(machine);
  const listMicros = listedPrice(state.facts, offering, terms);
  return overlays.priceOf(machine.poolName, offering.instanceType, { ...offering, ...terms }, listMicros);
}

/** What a machine costs an hour, in millionths of a dollar. Undefined where no price is known. */
export function priceOf(state: State, machine: Machine): number | undefined {
  const overlaid = overlaidPriceOf(state, machine);
  if (overlaid) return overlaid.priceMicros;
  const offering = offeringOf(machine);
  return offering && listedPrice(state.facts, offering, termsOfMachine(machine));
}

/** The running machines that a cost leaves out. Before the first catalogue, that is all of them. */
export const unpricedCountOf = (state: State): number =>
  machinesOf(state).filter((machine) => isBilled(machine) && priceOf(state, machine) === undefined).length;

/** Whether the machine has a price, and that is an estimate. */
export function hasEstimatedPrice({ facts }: { facts: PriceFacts }, machine: Machine): boolean {
  const [offering, terms] = [offeringOf(machine), termsOfMachine(machine)];
  return !!offering && isEstimated(facts, offering, terms) && listedPrice(facts, offering, terms) !== undefined;
}

/** Whether Kerf chooses types by estimates, or the price of some machine is one. */
export function pricesAreEstimated(state: State): boolean {
  const { facts } = state;
  if (facts.catalog?.estimated && !facts.prices) return true;
  return machinesOf(state).some((machine) => hasEstimatedPrice(state, machine));
}
