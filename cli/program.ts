import { Command, CommanderError, Option } from "commander";
import { InputError, messageOf } from "../schemas/errors.ts";
import { VERSION } from "../schemas/version.ts";
import type { RunOptions } from "./run.ts";
import { Terminal, type Streams } from "./terminal.ts";

export async function execute(argv: readonly string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  const program = new Command("kerf").version(VERSION).exitOverride();
  program
    .command("run")
    .addOption(new Option("--mode <mode>").choices(["observe", "manage"]))
    .option("--log <log>")
    .option("--listen <host:port>")
    .option("--cluster <name>")
    .option("--config <file>")
    .action(async (options: RunOptions) => (await import("./run.ts")).run(options));
  try {
    await program.parseAsync(argv, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    terminal.complain(`error: ${messageOf(error)}`);
    return error instanceof InputError ? 2 : 1;
  }
}
