import { settingsUnder } from "../analysis/dump-events.ts";
import { addsEstimatedNode } from "../analysis/estimates.ts";
import { LogCopy } from "../analysis/log-copy.ts";
import { formatDollars } from "../analysis/money.ts";
import { admissionWarnings } from "../analysis/replicas/admission.ts";
import { simulatedCatalog } from "../analysis/simulated-catalog.ts";
import { warnOfCommitments } from "../analysis/source.ts";
import { condensed } from "../analysis/timeline.ts";
import { MemoryLog } from "../log/memory.ts";
import { AdmissionClasses } from "../producers/dump/admission.ts";
import type { LogRecord } from "../schemas/records.ts";
import { DEFAULT_SETTINGS } from "../schemas/settings.ts";
import { VARIABLES } from "../schemas/tuning-text.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, formatTimeNear, SECOND } from "../schemas/values/time.ts";
import {
  builtInScenarios,
  loadScenario,
  simulate as play,
  type Scenario,
  type Summary,
} from "../simulator/simulate.ts";
import { sourceOptions, type SimulateFlags } from "./flags.ts";
import { pendingLines } from "./pending.ts";
import { progressBar } from "./progress.ts";
import { section, shellWord, styled, table, type Line, type Terminal } from "./terminal.ts";

export const SIMULATED_CLUSTER = "simulated";

const duration = (seconds: number): string => formatDuration(seconds * SECOND);

function summaryLines(summary: Summary): Line[] {
  const { costPerHourAtStart, costPerHour, dollars, nodesAtStart, nodes, unboundPods, podsKilled } = summary;
  const times = [
    ["All pods ready", summary.secondsToAllReady],
    ["90% of the saving", summary.secondsTo90PercentOfSaving],
    ["Jobs finished", summary.secondsToFinish],
    ["Settled", summary.secondsToSettle],
  ] as const;
  const rows = [
    [
      "Cost an hour",
      `${formatDollars(costPerHourAtStart)} at first, ${formatDollars(costPerHour)} at the end; ${formatDollars(dollars)} spent`,
    ],
    ...(summary.unusedCommitmentDollars === undefined
      ? []
      : [["Unused commitment", `${formatDollars(summary.unusedCommitmentDollars)} of what was spent`]]),
    [
      "Nodes",
      `${nodesAtStart} at first, ${nodes} at the end; ${summary.launches} launched, ${summary.terminations} terminated`,
    ],
    ["Evictions", `${summary.evictions}; ${counted(podsKilled, "ready pod")} went down with a node`],
    ["Pending time", `${summary.unboundPodSeconds} pod-seconds; ${counted(unboundPods, "pod")} pending at the end`],
    ...(summary.downSeconds > 0 ? [["Outages", `${summary.downSeconds} workload-seconds without a ready pod`]] : []),
    ...(summary.lostJobSeconds > 0 ? [["Work lost", `${summary.lostJobSeconds} seconds of evicted Jobs`]] : []),
    ...times.flatMap(([what, seconds]) => (seconds ? [[what, `after ${duration(seconds)}`]] : [])),
  ];
  return table(rows, "  ");
}

function reportLines(summary: Summary & { pricesEstimated: boolean }, description: string): Line[] {
  const { scenario, seed, faults, start, timeline, seconds, violation } = summary;
  const timeOf = (at: string) => formatTimeNear(Date.parse(at), Date.parse(start));
  const rows = condensed(timeline).map(({ at, kind, message }) => [
    styled("dim", timeOf(at)),
    kind === "fault" ? styled("yellow", `Fault: ${message}`) : kind === "step" ? styled("bold", message) : message,
  ]);
  const hint = rows.length < timeline.length ? ` (grouped; -o json has all ${timeline.length} events)` : "";
  return [
    styled("bold", `Scenario ${scenario} from ${start}, seed ${seed}${faults.length > 0 ? ", under faults" : ""}`),
    ...(description ? [description] : []),
    ...section(`Timeline${hint}`, table(rows, "  ")),
    ...section(`Summary of the last ${duration(seconds)}`, summaryLines(summary)),
    ...(summary.pricesEstimated ? [styled("dim", "  Some prices are estimates.")] : []),
    ...section("Pending at the end", pendingLines(summary.pendingPods)),
    "",
    ...(violation
      ? [
          styled("red", `Invariant broken at ${violation.at}, with seed ${seed}: ${violation.rule}`),
          `  ${violation.message}`,
          `  To repeat it: ${violation.command}`,
        ]
      : [styled("green", "No invariant was broken.")]),
  ];
}

export async function listScenarios(terminal: Terminal, { output }: SimulateFlags): Promise<void> {
  const scenarios = [];
  for (const name of await builtInScenarios())
    scenarios.push({ name, description: (await loadScenario(name)).spec.description });
  if (output === "json") return terminal.json({ scenarios });
  const rows = scenarios.map(({ name, description }) => [name, description]);
  return terminal.print([
    styled("bold", "Built-in scenarios"),
    ...table(rows, "  "),
    "",
    "Play one with: kerf simulate NAME",
  ]);
}

const fileFlags = (flags: SimulateFlags): string[] =>
  (["catalog", "prices", "config"] as const).flatMap((name) => {
    const path = flags[name];
    return path === undefined ? [] : [`--${name}`, shellWord(path)];
  });

const variablesIn = ({ env }: Terminal): string[] =>
  Object.values(VARIABLES).flatMap((name) => (env[name] ? `${name}=${shellWord(env[name])}` : []));

const objectsOf = ({ dump, manifests, spec }: Scenario): unknown[] => [
  ...dump,
  ...manifests.map(({ manifest }) => manifest),
  ...spec.timeline.flatMap(({ apply = [] }) => apply),
];

/** Whether every invariant held. */
export async function simulate(terminal: Terminal, source: string, flags: SimulateFlags): Promise<boolean> {
  const { seed, faults } = flags;
  const { warn } = terminal;
  const overrides = await sourceOptions(terminal, flags);
  const scenario = await loadScenario(source, seed);
  const objects = objectsOf(scenario);
  for (const warning of admissionWarnings(AdmissionClasses.among(objects), objects)) warn(warning);
  const catalog = await simulatedCatalog(scenario, overrides);
  const copy =
    flags.log === undefined ? undefined : await LogCopy.open(flags.log, { cluster: SIMULATED_CLUSTER, warn });
  const log = copy && new MemoryLog(SIMULATED_CLUSTER);
  const onLogLost = () => copy && warn("a fault emptied the simulated log, so --log holds only what came after that");
  let summary: Summary;
  let pricesEstimated = false;
  const onRecord = (record: LogRecord) =>
    void (pricesEstimated ||= addsEstimatedNode({ catalog, prices: overrides.prices }, record));
  try {
    const options = { scenario, seed, faults, catalog, log, onLogLost, onRecord };
    summary = await play({
      ...options,
      settings: settingsUnder(overrides, DEFAULT_SETTINGS),
      onEnd: (state) => warnOfCommitments(state, overrides),
      onProgress: progressBar(terminal),
    }).finally(() => terminal.status(""));
    if (log) await copy.catchUp(log);
  } finally {
    await copy?.close();
  }
  const { violation } = summary;
  if (violation) violation.command = [...variablesIn(terminal), violation.command, ...fileFlags(flags)].join(" ");
  const report = { ...summary, pricesEstimated };
  await (flags.output === "json"
    ? terminal.json(report)
    : terminal.print(reportLines(report, scenario.spec.description)));
  return !violation;
}
