import { HOURS_A_MONTH } from "./values/time.ts";
import type { Totals, WhatIf } from "./what-if.ts";

/** The baseline's dollars a month, and their change. From one moment the mean is mostly the way there, and the end says more. */
export function monthlyCostOf({ baseline, difference, recorded }: WhatIf): { from: number; by: number } {
  const monthly = (totals: Totals) => (recorded ? totals.dollarsPerMonth : totals.costPerHourAtEnd * HOURS_A_MONTH);
  return { from: monthly(baseline), by: monthly(difference) };
}
