import type { Command } from "commander";
import type { PlanFlags } from "../flags.ts";
import { AT, define, readingDumps, readingLogs, SOURCES } from "../options.ts";
import type { Terminal } from "../terminal.ts";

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
}
