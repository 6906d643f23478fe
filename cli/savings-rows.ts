/** What the terminal and the page both say of a result. */
import { formatDollars, formatMonthly } from "../analysis/money.ts";
import { sum } from "../analysis/waste/amounts.ts";
import type { Savings, SavingsSide } from "../schemas/savings.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";

type Figure = Exclude<keyof SavingsSide, "series">;

const count = (value: number): string => value.toLocaleString("en-US");
const time = (seconds: number): string => formatDuration(seconds * SECOND);
export const cents = (dollars: number): string =>
  formatDollars(Math.abs(dollars) < 1 ? dollars : Math.round(dollars * 100) / 100);

const spanOf = ({ since, until }: Savings): string => formatDuration(Date.parse(until) - Date.parse(since));
const minuteOf = (stamp: string): string => `${stamp.slice(0, 10)} ${stamp.slice(11, 16)}`;

export const basisOf = (result: Savings): string =>
  result.method === "replay"
    ? `From ${spanOf(result)} of the cluster's life, ${minuteOf(result.since)} to ${minuteOf(result.until)} UTC.`
    : `From the cluster as it was at ${minuteOf(result.until)} UTC.`;

/** A name, today's figure and Kerf's. A kind of harm that neither side has is left out, but for evictions and waiting. */
export function rowsOf(result: Savings): [name: string, today: string, withKerf: string][] {
  const { today, withKerf, method, takeoverSeconds } = result;
  const when = method === "replay" ? `in those ${spanOf(result)}` : "once, in the switch";
  const figures: [string, Figure, (value: number) => string, isAlwaysShown: boolean][] = [
    ["Cost a month", "perMonth", formatMonthly, true],
    ["Nodes", "nodes", count, true],
    ["Pods left without a node", "pendingPods", count, false],
    [`Spent ${when}`, "dollars", cents, true],
    [`Pods evicted ${when}`, "evictions", count, true],
    ["Time that pods waited for a node", "pendingPodSeconds", time, true],
    ["Work lost by evicted Jobs", "lostJobSeconds", time, false],
    ["Time that services were down", "downSeconds", time, false],
  ];
  const rows = figures.flatMap(([name, key, format, isAlwaysShown]): [string, string, string][] => {
    const [a, b] = [today[key] ?? undefined, withKerf[key] ?? undefined];
    const isShown = isAlwaysShown ? (a ?? b) !== undefined : Boolean(a) || Boolean(b);
    return isShown ? [[name, a === undefined ? "" : format(a), b === undefined ? "" : format(b)]] : [];
  });
  return takeoverSeconds && method !== "replay" ? [...rows, ["The switch takes", "", time(takeoverSeconds)]] : rows;
}

export const fixedPerMonth = ({ withKerf, fixes }: Savings): number =>
  withKerf.perMonth - sum(fixes.map(({ savingPerMonth }) => savingPerMonth));

export const fixesTitleOf = (result: Savings): string =>
  `Edits would save a further ${formatMonthly(result.withKerf.perMonth - fixedPerMonth(result))} a month`;

export const trustTitleOf = ({ trust }: Savings): string =>
  `How far to trust this: ${{ rough: "a rough guide", fair: "a fair estimate", good: "a good estimate" }[trust.level]}`;
