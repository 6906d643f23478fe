import { formatDollars, formatMonthly } from "../analysis/money.ts";
import { logAmong, withLog, withMoment } from "../analysis/source.ts";
import { whatIfOfLog, whatIfOfState, type WhatIfOptions } from "../analysis/what-if/index.ts";
import { filesAt, readText } from "../producers/dump/files.ts";
import { textAt } from "../producers/normalize/raw.ts";
import { InputError } from "../schemas/errors.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";
import { monthlyCostOf } from "../schemas/what-if-cost.ts";
import type { Arm, Point, Totals, WhatIf } from "../schemas/what-if.ts";
import { sparkline } from "./charts.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { shareBar } from "./progress.ts";
import { headings, section, styled, table, wrapped, type Line, type Span, type Terminal } from "./terminal.ts";

export interface WhatIfFlags extends ReadFlags {
  apply?: string[];
  set?: string[];
  since?: string;
  until?: string;
}

const cents = (dollars: number) => formatDollars(Math.abs(dollars) < 1 ? dollars : Math.round(dollars * 100) / 100);
const count = (value: number) => value.toLocaleString("en-US");
const duration = (seconds: number) => formatDuration(seconds * SECOND);

const ROWS: [name: string, key: keyof Totals, format: (value: number) => string][] = [
  ["Spent", "dollars", cents],
  ["  on unused commitment", "unusedCommitmentDollars", cents],
  ["A month at that rate", "dollarsPerMonth", formatMonthly],
  ["An hour at the end", "costPerHourAtEnd", cents],
  ["Nodes, mean", "meanNodes", (value) => value.toFixed(1)],
  ["Nodes, most", "peakNodes", count],
  ["Nodes at the end", "nodesAtEnd", count],
  ["Launches", "launches", count],
  ["Evictions", "evictions", count],
  ["Pod time pending", "pendingPodSeconds", duration],
  ["Pending at the end", "pendingPodsAtEnd", count],
];

/** Less of everything here is better. */
const signed = (value: number, format: (value: number) => string): Span =>
  value === 0
    ? styled("dim", "unchanged")
    : styled(value < 0 ? "green" : "red", `${value < 0 ? "-" : "+"}${format(Math.abs(value))}`);

function armsOf({ recorded, baseline, changed }: WhatIf): [string, Arm][] {
  const simulated: [string, Arm][] = Object.entries({ baseline, changed });
  return recorded ? [["recorded", recorded], ...simulated] : simulated;
}

function totalLines(result: WhatIf): Line[] {
  const arms = armsOf(result);
  const rows = ROWS.filter(([, key]) => result.baseline[key] !== undefined).map(([name, key, format]) => [
    name,
    ...arms.map(([, arm]) => format(arm[key] ?? 0)),
    signed(result.difference[key] ?? 0, format),
  ]);
  return table([headings("", ...arms.map(([name]) => name.toUpperCase()), "DIFFERENCE"), ...rows], "  ", [1, 2, 3, 4]);
}

function chartLines(result: WhatIf, title: string, key: Exclude<keyof Point, "at">, format: (value: number) => string) {
  const series = armsOf(result).map(([name, arm]) => [name, arm.series.map((point) => point[key])] as const);
  const most = Math.max(...series.flatMap(([, values]) => values));
  const rows = series.map(([name, values]) => [name, styled("cyan", sparkline(values, most))]);
  return most > 0 ? section(`${title}, from 0 to ${format(most)}`, table(rows, "  ")) : [];
}

function verdictOf(result: WhatIf): string {
  const { from, by } = monthlyCostOf(result);
  const when = result.recorded ? "Over this span" : "By the end";
  if (by === 0) return `${when} that costs ${formatMonthly(from)} a month, unchanged.`;
  const share = from > 0 ? ` (${Math.abs((100 * by) / from).toFixed(1)}%)` : "";
  return `${when} that costs ${formatMonthly(Math.abs(by))} a month ${by < 0 ? "less" : "more"}${share}.`;
}

function disruptionOf({ baseline, changed }: WhatIf): string {
  const change = (key: "evictions" | "pendingPodSeconds", format: (value: number) => string) =>
    `${format(changed[key])}, ${changed[key] === baseline[key] ? "unchanged" : `from ${format(baseline[key])}`}`;
  return `Evictions: ${change("evictions", count)}. Pod time pending: ${change("pendingPodSeconds", duration)}.`;
}

function whatIfLines(result: WhatIf): Line[] {
  const { since, until, changes, baselineError, pricesEstimated } = result;
  const percent = baselineError?.dollarsPercent ?? undefined;
  const distance =
    percent === 0 ? "the same as" : `${Math.abs(percent ?? 0)}% ${(percent ?? 0) < 0 ? "less" : "more"} than`;
  const notes = [
    ...result.notes,
    ...(pricesEstimated ? ["Some prices are estimates: --catalog and --prices give real ones."] : []),
  ];
  return [
    styled("bold", `What if, from ${since} to ${until} (${formatDuration(Date.parse(until) - Date.parse(since))})`),
    ...changes.map((change) => `  ${change}`),
    ...(changes.length > 0 ? [verdictOf(result), disruptionOf(result)] : []),
    ...(percent === undefined ? [] : [`The simulated baseline costs ${distance} what was recorded.`]),
    "",
    ...totalLines(result),
    ...chartLines(result, "Cost an hour", "costPerHour", cents),
    ...chartLines(result, "Nodes", "nodes", count),
    ...chartLines(result, "Pending pods", "pendingPods", count),
    ...section(
      "Notes",
      notes.flatMap((note) => wrapped("  - ", note)),
    ),
  ];
}

async function resultFor(terminal: Terminal, sources: string[], flags: WhatIfFlags): Promise<WhatIf> {
  const { apply = [], set, since, until } = flags;
  if (apply.includes("-") && sources.includes("-")) throw new InputError("--apply: standard input is already a source");
  const files = [];
  for (const path of apply)
    for (const file of await filesAt(path)) files.push({ name: file.name, text: await readText(file) });
  const onProgress: WhatIfOptions["onProgress"] = ({ arm, share }) =>
    terminal.status(`${shareBar(share)} ${arm === "recorded" ? "reading the log" : `simulating the ${arm} arm`}`);
  const options = { ...(await sourceOptions(terminal, flags)), files, onProgress };
  const request = { set, since, until };
  const location = await logAmong(sources);
  if (location !== undefined) return withLog(location, options, (log) => whatIfOfLog(log, request, options));
  const cronJobs: unknown[] = [];
  const onObject = (raw: unknown) => {
    if (textAt(raw, "kind") === "CronJob") cronJobs.push(raw);
  };
  const reading = { ...options, onObject };
  return withMoment(sources, reading, ({ state }) => whatIfOfState(state, request, { ...options, cronJobs }));
}

export async function whatIf(terminal: Terminal, sources: string[], flags: WhatIfFlags): Promise<void> {
  const result = await resultFor(terminal, sources, flags).finally(() => terminal.status(""));
  await (flags.output === "json" ? terminal.json(result) : terminal.print(whatIfLines(result)));
}
