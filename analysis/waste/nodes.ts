/** How the notes of `waste` and `savings` speak of some nodes. */
import { offeringOf, priceOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { counted } from "../../schemas/values/text.ts";
import { rateOf } from "../../schemas/waste.ts";
import { formatMonthly } from "../money.ts";
import { sum } from "./amounts.ts";

export const monthly = (micros: number): string => `${formatMonthly(rateOf(micros).perMonth)} a month`;

/** As in "3 nodes ($420 a month)". */
export const countedWithCost = (state: State, machines: readonly Machine[]): string =>
  `${counted(machines.length, "node")} (${monthly(sum(machines.map((each) => priceOf(state, each) ?? 0)))})`;

/** Those with no known price, and their types, or their names where the type is unknown too. */
export function unpricedAmong(state: State, machines: readonly Machine[]) {
  const unpriced = machines.filter((machine) => priceOf(state, machine) === undefined);
  const types = [...new Set(unpriced.map((machine) => offeringOf(machine)?.instanceType ?? machine.subject.name))];
  return { unpriced, types };
}
