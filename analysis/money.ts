import { toDollars } from "../schemas/values/scalars.ts";
import { HOURS_A_MONTH } from "../schemas/waste.ts";

export const optionalDollars = (micros: number | undefined): number | undefined =>
  micros === undefined ? undefined : toDollars(micros);

/** With cents, and two more places where an hourly price has them. */
export const formatDollars = (dollars: number): string =>
  `${dollars < 0 ? "-" : ""}$${Math.abs(dollars)
    .toFixed(4)
    .replace(/0{1,2}$/, "")}`;

export const formatRate = (dollars: number): string =>
  `${formatDollars(dollars)} an hour ($${(dollars * HOURS_A_MONTH).toFixed(0)} a month)`;

/** A replacement for drift or expiry may cost more than what it replaces. */
export const formatSaving = (dollars: number): string =>
  dollars === 0 ? "costs the same" : dollars > 0 ? `saves ${formatRate(dollars)}` : `adds ${formatRate(-dollars)}`;

/** Whole dollars with thousands marked, and cents only below ten. */
export const formatMonthly = (dollars: number): string =>
  Math.abs(dollars) < 10
    ? formatDollars(Math.round(dollars * 100) / 100)
    : `${dollars < 0 ? "-" : ""}$${Math.round(Math.abs(dollars)).toLocaleString("en-US")}`;
