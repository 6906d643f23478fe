import { toDollars } from "../schemas/values/scalars.ts";

export const HOURS_A_MONTH = 730;

export const optionalDollars = (micros: number | undefined): number | undefined =>
  micros === undefined ? undefined : toDollars(micros);

/** With cents, and two more places where an hourly price has them. */
export const formatDollars = (dollars: number): string => `$${dollars.toFixed(4).replace(/0{1,2}$/, "")}`;

export const formatRate = (dollars: number): string =>
  `${formatDollars(dollars)} an hour ($${(dollars * HOURS_A_MONTH).toFixed(0)} a month)`;
