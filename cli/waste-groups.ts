import { formatMonthly } from "../analysis/money.ts";
import { few } from "../analysis/summaries.ts";
import type { CostGroup, Waste } from "../schemas/waste.ts";
import { headings, section, styled, table, wrapped, type Line } from "./terminal.ts";

const KEY =
  "Cost is the price of what a team's pods request. Waste is what its PDBs, annotations and Jobs keep running: mostly idle room, so it is not on top of the cost.";

const amount = (dollars: number): string => (dollars === 0 ? "-" : formatMonthly(dollars));

export function groupLines(groups: readonly CostGroup[], { cost, waste }: Waste): Line[] {
  const rows = groups.map(({ name, kind, pods, costPerMonth, wastePerMonth, causes }) => [
    kind === "team" ? name : styled("dim", name),
    pods > 0 ? `${pods}` : "",
    amount(costPerMonth),
    amount(wastePerMonth),
    few(
      causes.map(({ title }) => title),
      1,
    ),
  ]);
  const total = [styled("bold", "In all"), "", amount(cost.perMonth), amount(waste.perMonth), ""];
  return section("By team, a month", [
    ...table([headings("TEAM", "PODS", "COST", "WASTE", "CAUSED BY"), ...rows, total], "  ", [1, 2, 3]),
    ...wrapped("  ", KEY),
  ]);
}
