import type { Command } from "commander";
import type { DemoFlags } from "../flags.ts";
import { define, wholeNumber } from "../options.ts";
import type { Terminal } from "../terminal.ts";

export function defineFleet(program: Command, terminal: Terminal): void {
  define(
    program,
    "demo",
    "Watch Kerf run a simulated cluster; it needs no cluster, AWS account or Kafka",
    "",
    "--log demo-log --listen 127.0.0.1:8080",
  )
    .option("--log <log>", "an empty or new folder (default: a temporary one)")
    .option("--listen <host:port>", "where to serve probes and metrics; port 0 is any free one", "127.0.0.1:0")
    .option("--speed <n>", "simulated seconds in a real one", wholeNumber(1, 1_000_000), 20)
    .action(async (flags: DemoFlags) => (await import("../demo.ts")).demo(terminal, flags));
}
