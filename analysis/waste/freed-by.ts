/** Whether waste goes by itself under Kerf, or only once somebody has changed something. */
import type { State } from "../../projections/state.ts";
import { toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { isHolding } from "../../schemas/waste-terms.ts";
import type { Blocker, FreedBy, Waste } from "../../schemas/waste.ts";
import { apportionDollars, sum } from "./amounts.ts";
import { isSteerable, type Hold } from "./holds.ts";
import type { Group } from "./wording.ts";

/** From the least that it takes to the most. */
const EFFORTS = ["kerf", "time", "repair", "edit"] as const satisfies FreedBy[];

function effortOf(state: State, hold: Hold): FreedBy {
  const { kind } = hold.culprit;
  if (kind === "Unhealthy") return "repair";
  if (kind === "Leaving") return "time";
  if (kind === "ClockResets") return isSteerable(state, hold) ? "kerf" : "edit";
  if (!isHolding(kind)) return "kerf";
  return hold.verdict.untilMs === undefined ? "edit" : "time";
}

/** The most that any hold on any of these nodes takes, so that no more is promised than will come. */
export function freedByOf(state: State, group: Group): FreedBy {
  const efforts = new Set(group.flatMap(({ hold, others }) => [hold, ...others].map((each) => effortOf(state, each))));
  return EFFORTS.findLast((effort) => efforts.has(effort)) ?? "edit";
}

export function splitOf(blockers: readonly Blocker[], total: Waste["waste"]): Waste["freedBy"] {
  const micros = EFFORTS.map((effort) =>
    sum(blockers.filter(({ freedBy }) => freedBy === effort).map(({ perHour }) => toMicros(perHour))),
  );
  const monthly = apportionDollars(total.perMonth, micros);
  const partOf = (effort: FreedBy) => {
    const at = EFFORTS.indexOf(effort);
    return { perHour: toDollars(micros[at] ?? 0), perMonth: monthly[at] ?? 0 };
  };
  return { kerf: partOf("kerf"), time: partOf("time"), edit: partOf("edit"), repair: partOf("repair") };
}
