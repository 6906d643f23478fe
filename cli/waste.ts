import { formatDollars, formatMonthly } from "../analysis/money.ts";
import { withMoment } from "../analysis/source.ts";
import { few, tallied } from "../analysis/summaries.ts";
import { whenOf } from "../analysis/time.ts";
import { groupingOf } from "../analysis/waste/grouping.ts";
import { wasteOf } from "../analysis/waste/index.ts";
import { counted } from "../schemas/values/text.ts";
import { formatTimeNear } from "../schemas/values/time.ts";
import { partsOfWaste } from "../schemas/waste-terms.ts";
import { HOURS_A_MONTH, type Blocker, type Usage, type Waste } from "../schemas/waste.ts";
import { billLines } from "./bill.ts";
import { bar, sparkline } from "./charts.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { shareBar } from "./progress.ts";
import { headings, section, styled, table, wrapped, type Line, type Terminal } from "./terminal.ts";
import { groupLines } from "./waste-groups.ts";

export interface WasteFlags extends ReadFlags {
  since?: string;
  by?: string;
  top: number;
}

const GIB = 2 ** 30;
const percent = (part: number, whole: number): string => `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
const amountOf = ({ perMonth, basis }: Blocker): string => `${basis === "repack" ? "~" : ""}${formatMonthly(perMonth)}`;
const figure = (value: number): string => (Math.round(value * 10) / 10).toLocaleString("en-US");

function rankingLines(shown: readonly Blocker[], rest: readonly Blocker[]): Line[] {
  const most = shown[0]?.perMonth ?? 0;
  const rows = shown.map((blocker, at) => [
    `${at + 1}.`,
    amountOf(blocker),
    styled("red", bar(blocker.perMonth, most)),
    `${blocker.nodeCount}`,
    blocker.title,
  ]);
  const total = (of: (blocker: Blocker) => number) => rest.reduce((sum, blocker) => sum + of(blocker), 0);
  const [dollars, nodes] = [total(({ perMonth }) => perMonth), total(({ nodeCount }) => nodeCount)];
  if (rest.length > 0) rows.push(["", `~${formatMonthly(dollars)}`, "", `${nodes}`, `${rest.length} more: see --top`]);
  return table([headings("", "A MONTH", "", "NODES", "BLOCKER"), ...rows], "  ", [0, 1, 3]);
}

function blockerLines(blocker: Blocker, index: number, nowMs: number): Line[] {
  const { title, nodes, why, karpenter, alsoHeldBy, until, fixes } = blocker;
  const entry = (label: string, text: string | null | undefined) =>
    text ? wrapped(styled(label === "Fix" ? "green" : "dim", `   ${label.padEnd(11)}`), text) : [];
  const types = tallied(nodes.map(({ instanceType }) => instanceType ?? "of no known type"));
  const names = nodes.map(({ name }) => name);
  return section(`${index + 1}. ${title}: ${amountOf(blocker)} a month`, [
    ...entry("Nodes", `${types}: ${few(names, 2)}`),
    ...entry("Why", why),
    ...entry("Karpenter", karpenter),
    ...entry("Also held", alsoHeldBy.length > 0 ? `Some of them by ${few(alsoHeldBy)}.` : ""),
    ...entry("Ends", until && `Under Kerf by ${formatTimeNear(Date.parse(until), nowMs)}, if nothing else happens.`),
    ...fixes.flatMap((fix, at) => entry(at === 0 ? "Fix" : "Or", fix)),
  ]);
}

const RESOURCES = [
  { name: "CPU", unit: "cores", of: (usage: Usage) => [usage.cpuCapacityCores, usage.cpuRequestedCores] as const },
  {
    name: "Memory",
    unit: "GiB",
    of: (usage: Usage) => [usage.memoryCapacityBytes / GIB, usage.memoryRequestedBytes / GIB] as const,
  },
];

function capacityLines(usage: Usage): Line[] {
  const rows = RESOURCES.map(({ name, unit, of }) => {
    const [capacity, requested] = of(usage);
    return [name, percent(requested, capacity), `${figure(requested)} of ${figure(capacity)} ${unit} requested`];
  });
  return table(rows, "  ", [1]);
}

function seriesLines(series: readonly Usage[]): Line[] {
  const row = (name: string, values: number[], most: number, format: (value: number) => string) => [
    name,
    styled("cyan", sparkline(values, most)),
    `${format(values.at(-1) ?? 0)} now, ${format(Math.max(...values))} at most`,
  ];
  const costs = series.map(({ costPerHour }) => costPerHour);
  const rows = RESOURCES.flatMap(({ name, unit, of }) => {
    const [capacity, requested] = [series.map((usage) => of(usage)[0]), series.map((usage) => of(usage)[1])];
    const most = Math.max(...capacity, ...requested);
    return [row(`${name} ${unit}`, capacity, most, figure), row("  requested", requested, most, figure)];
  });
  return table([...rows, row("Cost an hour", costs, Math.max(...costs), formatDollars)], "  ");
}

function headLines(report: Waste): Line[] {
  const { at, cost, bill, waste, blockers, usage, managed } = report;
  const spend = `the ${formatMonthly(cost.perMonth)} a month that ${counted(usage.nodes, "node")} cost${usage.nodes === 1 ? "s" : ""}`;
  const parts = partsOfWaste(report).map(({ perMonth, words }) => [formatMonthly(perMonth), words]);
  return [
    styled("bold", `Waste at ${at}`),
    blockers.length > 0
      ? `${formatMonthly(waste.perMonth)} of ${spend} is wasted (${percent(waste.perHour, cost.perHour)}).`
      : `No waste was found in ${spend}.`,
    ...table(parts, "  ", [0]),
    ...(bill?.unusedPerHour
      ? [
          `${formatMonthly(bill.unusedPerHour * HOURS_A_MONTH)} a month of that cost is unused commitment, which no removal would save.`,
        ]
      : []),
    ...(managed || blockers.length === 0
      ? []
      : [styled("dim", "This is one moment. kerf savings simulates the switch, with its evictions and waiting.")]),
  ];
}

function wasteLines(report: Waste, top: number): Line[] {
  const { at, chosen = [], bill, blockers, groups, usage, series, notes, pricesEstimated } = report;
  const nowMs = Date.parse(at);
  const shown = blockers.slice(0, top);
  const [first] = series;
  const remarks = [
    ...notes,
    ...(blockers.some(({ basis }) => basis === "repack")
      ? ["A figure with ~ is an estimate: its share of what a trial repack saves with the blockers lifted."]
      : []),
    ...(blockers.length > 0 ? ["A month is 730 hours at this moment's rate, however soon a blocker ends."] : []),
    ...(pricesEstimated ? ["Some prices are estimates: --catalog and --prices give real ones."] : []),
  ];
  return [
    ...headLines(report),
    ...(groups ? groupLines(groups, report) : []),
    ...(blockers.length > 0 ? ["", ...rankingLines(shown, blockers.slice(top))] : []),
    ...shown.flatMap((blocker, index) => blockerLines(blocker, index, nowMs)),
    ...billLines({ NOW: bill }),
    ...section(
      "Chosen, and no waste",
      chosen.flatMap(({ name, perMonth, message }) =>
        wrapped(
          "  - ",
          `CapacityBuffer ${name}: ${formatMonthly(perMonth)} a month${bill ? " at list prices" : ""}. ${message}`,
        ),
      ),
    ),
    ...(first && series.length > 1
      ? section(`Capacity against requests since ${formatTimeNear(Date.parse(first.at), nowMs)}`, seriesLines(series))
      : section("Capacity against requests", usage.nodes > 0 ? capacityLines(usage) : [])),
    ...section(
      "Notes",
      remarks.flatMap((remark) => wrapped("  - ", remark)),
    ),
  ];
}

export async function waste(terminal: Terminal, sources: string[], flags: WasteFlags): Promise<void> {
  const since = whenOf("--since", flags.since);
  const by = groupingOf("--by", flags.by);
  const onProgress = (share: number) => terminal.status(`${shareBar(share)} trying a repack`);
  const result = await withMoment(sources, await sourceOptions(terminal, flags), (moment) =>
    wasteOf(moment, { since, by, onProgress }),
  ).finally(() => terminal.status(""));
  await (flags.output === "json" ? terminal.json(result) : terminal.print(wasteLines(result, flags.top)));
}
