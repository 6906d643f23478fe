import type { Command } from "commander";
import type { PlanFlags } from "../flags.ts";
import { AT, define, readingDumps, readingLogs, SOURCES, TIME, wholeNumber } from "../options.ts";
import type { Terminal } from "../terminal.ts";
import type { WasteFlags } from "../waste.ts";

export function defineAdvice(program: Command, terminal: Terminal): void {
  const plan = define(
    program,
    "plan",
    "Show what Kerf would do, and why each node stays or goes",
    "examples/idle-cluster.yaml",
    "cluster.json.gz --at +10m --prices prices.json",
    "cluster.json.gz --settle",
    "kerf-log --at -2h -o json",
  );
  readingDumps(readingLogs(plan), AT)
    .argument("<source...>", SOURCES)
    .option("--settle", "simulate on from a dump until nothing changes")
    .action(async (sources: string[], flags: PlanFlags) => (await import("../plan.ts")).plan(terminal, sources, flags));

  const waste = define(
    program,
    "waste",
    "Show what each blocker costs a month, and how to lift it",
    "examples/idle-cluster.yaml",
    "- < cluster.json",
    "cluster.json.gz --prices prices.json -o json",
    "kerf-log --since -1d",
  );
  readingDumps(readingLogs(waste), AT)
    .argument("<source...>", SOURCES)
    .option("--since <time>", `where a log's chart begins, counted from --at: ${TIME}`)
    .option("--top <count>", "how many blockers to describe; JSON has them all", wholeNumber(1, 100_000), 10)
    .action(async (sources: string[], flags: WasteFlags) =>
      (await import("../waste.ts")).waste(terminal, sources, flags),
    );
}
