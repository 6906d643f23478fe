import { formatDollars } from "../../analysis/money.ts";
import type { CommitmentStatus } from "../../schemas/fleet/status.ts";
import { headings, styled, table, type Line } from "../terminal.ts";

const SHARES_LISTED = 10;

const percent = (part: number): string => `${(100 * part).toFixed(1)}%`;

export function commitmentLines(commitment: CommitmentStatus): Line[] {
  const { name, covers, state, costPerHour, unusedPerHour, use, coverage, shares } = commitment;
  const title = ["  ", styled("bold", name), `  ${covers}`];
  if (state === "expired") return [[...title, "  ", styled("red", state)]];
  const rows = shares
    .toSorted((a, b) => b.share - a.share)
    .slice(0, SHARES_LISTED)
    .map(({ cluster, share, uses, couldUse, acknowledged, keptBack }) => [
      cluster,
      ...[share, uses, couldUse].map(percent),
      keptBack === undefined
        ? styled("yellow", acknowledged ? "" : "not yet acknowledged")
        : `takes no orders: ${percent(keptBack)} is kept back`,
    ]);
  return [
    [...title, `, ${formatDollars(costPerHour)} an hour`],
    ...(rows.length > 0
      ? [
          `    ${percent(use)} is used, which leaves ${formatDollars(unusedPerHour)} an hour. It covers ${percent(coverage)} of the usage that it applies to.`,
          ...table([headings("CLUSTER", "SHARE", "RUNS ON DEMAND", "COULD RUN"), ...rows], "    ", [1, 2, 3]),
        ]
      : ["    No cluster has reported a use for it."]),
    ...(shares.length > rows.length ? [`    and ${shares.length - rows.length} more, which -o json lists`] : []),
  ];
}
