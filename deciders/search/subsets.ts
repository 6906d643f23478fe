import { offeringOf } from "../../projections/cost.ts";
import { demandOn } from "../../projections/history.ts";
import type { Machine } from "../../projections/machines.ts";
import type { Offering } from "../../schemas/objects/catalog.ts";
import type { Replacement } from "./replacement.ts";

/** Up to this many nodes, every subset is tried. */
const FEW = 6;

/** The cheapest fleet for all the pods, less the nodes that are already what it would launch: the fullest of those stay. */
function withoutMatches(window: readonly Machine[], { launches }: Replacement): Machine[] {
  const wanted = launches.map(({ offer }) => `${offer.instanceType} ${offer.capacityType}`);
  const going = window.toReversed().filter((machine) => {
    const offering = offeringOf(machine);
    const index = wanted.indexOf(`${offering?.instanceType ?? ""} ${offering?.capacityType ?? ""}`);
    if (index >= 0) wanted.splice(index, 1);
    return index < 0;
  });
  return going.reverse();
}

/** The nodes that a plan would replace with their like: all of them together, then each alone. */
export function twinsIn({ machines, launches }: Replacement): Machine[][] {
  const keyOf = (offering: Offering | undefined) =>
    JSON.stringify([offering?.instanceType, offering?.zone, offering?.capacityType]);
  const fullestFirst = machines.toSorted((a, b) => demandOn(b.pods) - demandOn(a.pods));
  const twins = launches.flatMap(({ offer }) => {
    const index = fullestFirst.findIndex((machine) => keyOf(offeringOf(machine)) === keyOf(offer));
    return index < 0 ? [] : fullestFirst.splice(index, 1);
  });
  const alone = twins.map((twin) => [twin]);
  return twins.length > 1 ? [twins, ...alone] : alone;
}

function groupedBy(window: readonly Machine[], keyOf: (machine: Machine) => string | undefined): Machine[][] {
  return [...new Set(window.map(keyOf))].map((key) => window.filter((machine) => keyOf(machine) === key));
}

/** Sets of nodes worth trying together, the most promising first. `window` has the most wasteful nodes first. */
export function* subsetsOf(window: readonly Machine[], whole: Replacement | undefined): Generator<readonly Machine[]> {
  if (whole)
    yield withoutMatches(
      window.filter((machine) => whole.machines.includes(machine)),
      whole,
    );
  if (window.length <= FEW) {
    for (let mask = 2 ** window.length - 1; mask > 0; mask--) yield window.filter((_, index) => mask & (1 << index));
    return;
  }
  for (let size = Math.floor(window.length * 0.75); size > 1; size = Math.floor(size * 0.75))
    yield window.slice(0, size);
  yield* groupedBy(window, (machine) => offeringOf(machine)?.zone);
  yield* groupedBy(window, (machine) => offeringOf(machine)?.instanceType);
  // One node's spare cores and another's spare memory can make a third.
  const worst = window.slice(0, FEW);
  for (const [index, first] of worst.entries()) for (const second of worst.slice(index + 1)) yield [first, second];
}
