import { Option, type Command } from "commander";
import type { ReadFlags } from "../flags.ts";
import { define, printing } from "../options.ts";
import type { RunOptions } from "../run.ts";
import type { Terminal } from "../terminal.ts";

export function defineOperations(program: Command, terminal: Terminal): void {
  define(program, "run", "Run the controller", "", "--mode manage --cluster prod --log kafka://kafka:9092")
    .addOption(
      new Option("--mode <mode>", "observe (the default) only records; manage acts").choices(["observe", "manage"]),
    )
    .option("--log <log>", "a folder, or kafka://host:port[,host:port] (default: kerf-log)")
    .option("--listen <host:port>", "where to serve probes and metrics (default: 127.0.0.1:8080)")
    .option("--cluster <name>", "the cluster's name (default: CLUSTER_NAME)")
    .option("--config <file>", "a config file in YAML or JSON")
    .action(async (options: RunOptions) => (await import("../run.ts")).run(options));

  printing(define(program, "catalog", "Save a region's instance types and prices from AWS", "--out us-east-1.json"))
    .requiredOption("--out <file>", "where to save them, for --catalog")
    .action(async (flags: ReadFlags & { out: string }) => (await import("../catalog.ts")).catalog(terminal, flags));
}
