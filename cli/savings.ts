import { formatMonthly } from "../analysis/money.ts";
import { savingsOfLog, savingsOfState } from "../analysis/savings/index.ts";
import { logAmong, withLog, withMoment } from "../analysis/source.ts";
import { textAt } from "../producers/normalize/raw.ts";
import { InputError } from "../schemas/errors.ts";
import type { Savings, SavingsFix } from "../schemas/savings.ts";
import { sparkline } from "./charts.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { checkOutFile, liesIn, writeLines } from "./out-file.ts";
import { shareBar } from "./progress.ts";
import { savingsPage } from "./savings-page.ts";
import { basisOf, cents, fixesTitleOf, rowsOf, trustTitleOf } from "./savings-rows.ts";
import { headings, section, styled, table, wrapped, type Line, type Terminal } from "./terminal.ts";

export interface SavingsFlags extends ReadFlags {
  since?: string;
  until?: string;
  html?: string;
}

/** A command stays on one line, so that it can be pasted. */
const fixLines = ({ title, savingPerMonth, edit, risk }: SavingsFix, at: number): Line[] => [
  ...wrapped(`  ${at + 1}. `, `${title}: ${formatMonthly(savingPerMonth)} a month`),
  ...edit.split("\n").map((line) => styled("green", `     ${line}`)),
  ...wrapped(styled("dim", "     Risk: "), risk),
];

function chartLines({ today, withKerf, managed }: Savings): Line[] {
  const sides = Object.entries(managed ? { today } : { today, "with Kerf": withKerf });
  const costs = sides.map(([name, { series }]) => [name, series.map(({ costPerHour }) => costPerHour)] as const);
  const most = Math.max(...costs.flatMap(([, values]) => values));
  const rows = costs.map(([name, values]) => [name, styled("cyan", sparkline(values, most))]);
  return today.series.length > 0 && most > 0
    ? section(`Cost an hour, from 0 to ${cents(most)}`, table(rows, "  "))
    : [];
}

function savingsLines(result: Savings): Line[] {
  const { summary, fixes, trust, notes } = result;
  const bullets = (texts: readonly string[]) => texts.flatMap((text) => wrapped("  - ", text));
  return [
    ...summary.split(/(?<=\.) /).map((sentence) => styled("bold", sentence)),
    basisOf(result),
    "",
    ...table([headings("", "TODAY", "WITH KERF"), ...rowsOf(result)], "  ", [1, 2]),
    ...chartLines(result),
    ...section(fixesTitleOf(result), fixes.flatMap(fixLines)),
    ...section(trustTitleOf(result), bullets(trust.reasons)),
    ...section("Notes", bullets(notes)),
  ];
}

async function resultFor(terminal: Terminal, sources: string[], flags: SavingsFlags): Promise<Savings> {
  const onProgress = (doing: string, share: number) => terminal.status(`${shareBar(share)} ${doing}`);
  const options = { ...(await sourceOptions(terminal, flags)), onProgress };
  const location = await logAmong(sources);
  if (location !== undefined) return withLog(location, options, (log) => savingsOfLog(log, flags, options));
  const cronJobs: unknown[] = [];
  const onObject = (raw: unknown) => {
    if (textAt(raw, "kind") === "CronJob") cronJobs.push(raw);
  };
  // Pods that do not run today would count against Kerf alone.
  const reading = { ...options, onObject, onReplicas: false as const };
  return withMoment(sources, reading, ({ state }) => savingsOfState(state, flags, { ...options, cronJobs }));
}

async function checkPage(html: string, sources: string[], { output, prices, catalog, config }: SavingsFlags) {
  if (html === "-" && output === "json") throw new InputError("--html - and -o json cannot both have standard output");
  const inputs = [...sources, prices, catalog, config].filter((path) => path !== undefined);
  await checkOutFile("--html", html, inputs);
  // No page is part of a dump or a log, so an earlier one may be replaced there.
  if (!/\.html?$/i.test(html) && (await liesIn(html, sources)))
    throw new InputError(`--html: ${html} is part of the source`);
}

export async function savings(terminal: Terminal, sources: string[], flags: SavingsFlags): Promise<void> {
  const { html, output } = flags;
  if (html !== undefined) await checkPage(html, sources, flags);
  const result = await resultFor(terminal, sources, flags).finally(() => terminal.status(""));
  if (html !== undefined) await writeLines(terminal, "--html", html, [savingsPage(result).split("\n")]);
  if (html === "-") return;
  const written = html === undefined ? [] : ["", `The report is in ${html}.`];
  await (output === "json" ? terminal.json(result) : terminal.print([...savingsLines(result), ...written]));
}
