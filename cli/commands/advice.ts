import { Option, type Command } from "commander";
import type { PlanFlags } from "../flags.ts";
import type { LintFlags } from "../lint.ts";
import { AT, define, overriding, readingDumps, readingLogs, SOURCES, TIME, wholeNumber } from "../options.ts";
import type { SavingsFlags } from "../savings.ts";
import type { Terminal } from "../terminal.ts";
import type { WasteFlags } from "../waste.ts";
import type { WhatIfFlags } from "../what-if.ts";

const gathered = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function defineAdvice(program: Command, terminal: Terminal): void {
  const savings = define(
    program,
    "savings",
    "Show what switching to Kerf would save, and which edits would save more",
    "examples/idle-cluster.yaml",
    "- < cluster.json",
    "kerf-log --since -1d --html savings.html",
  );
  overriding(readingLogs(savings))
    .argument("<source...>", SOURCES)
    .option("--since <time>", `where in a log to start, by default as early as is quick: ${TIME}`)
    .option("--until <time>", "where in a log to end, by default at its last record")
    .option("--html <file>", "also write the answer as one page with charts")
    .action(async (sources: string[], flags: SavingsFlags) =>
      (await import("../savings.ts")).savings(terminal, sources, flags),
    );

  const plan = define(
    program,
    "plan",
    "Show what Kerf would do, and why each node stays or goes",
    "examples/idle-cluster.yaml",
    "cluster.json.gz --at +10m --prices prices.json",
    "cluster.json.gz --settle",
    "cluster.json.gz new-deployment.yaml",
    "kerf-log --at -2h -o json",
  );
  readingDumps(readingLogs(plan), AT)
    .argument("<source...>", SOURCES)
    .option("--settle", "simulate on until nothing changes")
    .action(async (sources: string[], flags: PlanFlags) => (await import("../plan.ts")).plan(terminal, sources, flags));

  const waste = define(
    program,
    "waste",
    "Show what each blocker costs a month, and how to lift it",
    "examples/idle-cluster.yaml",
    "- < cluster.json",
    "cluster.json.gz --prices prices.json -o json",
    "kerf-log --since -1d",
    "kerf-log --by label=team",
  );
  readingDumps(readingLogs(waste), AT)
    .argument("<source...>", SOURCES)
    .option("--since <time>", `where a log's chart begins, counted from --at: ${TIME}`)
    .option("--by <namespace|label=KEY>", "add each team's cost, and the waste that it causes")
    .option("--top <count>", "how many blockers to describe; JSON has them all", wholeNumber(1, 100_000), 10)
    .action(async (sources: string[], flags: WasteFlags) =>
      (await import("../waste.ts")).waste(terminal, sources, flags),
    );

  const whatIf = define(
    program,
    "what-if",
    "Simulate the recorded workload under other NodePools, PDBs or settings",
    "kerf-log --set consolidateAfter=1m --since -6h",
    "kerf-log --set gpu:kerf.dev/empty-after=30s --set budgets=20%",
    "incident.ndjson.gz --apply pools.yaml -o json",
    "examples/idle-cluster.yaml --set consolidationPolicy=WhenEmptyOrUnderutilized --until +1h",
  );
  overriding(readingLogs(whatIf))
    .argument("<source...>", SOURCES)
    .option(
      "--apply <file>",
      "NodePools, NodeOverlays, PDBs or EC2NodeClasses to add, or to put in place of their namesakes",
      gathered,
    )
    .option("--set <[pool:]key=value>", "a field or kerf.dev/ setting, for one pool or all; may be repeated", gathered)
    .option("--since <time>", `the start, by default a day before the end: ${TIME}`)
    .option("--until <time>", "the end, by default that of the log, or two hours after a dump")
    .action(async (sources: string[], flags: WhatIfFlags) =>
      (await import("../what-if.ts")).whatIf(terminal, sources, flags),
    );

  const lint = define(
    program,
    "lint",
    "Find settings that cannot do what they seem to",
    "examples/idle-cluster.yaml",
    "manifests/ --fail-on warning",
    "kerf-log -o json",
  );
  readingDumps(readingLogs(lint), AT)
    .argument("<source...>", SOURCES)
    .addOption(
      new Option("--fail-on <severity>", "the least finding that makes the exit status 1")
        .choices(["error", "warning", "never"])
        .default("error"),
    )
    .action(async (sources: string[], flags: LintFlags) => (await import("../lint.ts")).lint(terminal, sources, flags));
}
