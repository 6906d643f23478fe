import { Command, CommanderError } from "commander";
import { InputError, messageOf } from "../schemas/errors.ts";
import { VERSION } from "../schemas/version.ts";
import { defineAdvice } from "./commands/advice.ts";
import { defineFleet } from "./commands/fleet.ts";
import { defineHistory } from "./commands/history.ts";
import { defineOperations } from "./commands/operations.ts";
import { defineSimulations } from "./commands/simulations.ts";
import { CheckFailed } from "./options.ts";
import { Terminal, type Streams } from "./terminal.ts";

const GUIDE = `
A dump is the output of kubectl get ... -o yaml or json. A log is what kerf run and kerf import write.
Exit status: 0 done; 1 a check or the run failed; 2 bad usage or input.`;

/** Each command's code is loaded only when it runs, so that none waits for SDKs that it does not use. */
const COMMAND_GROUPS = [defineAdvice, defineHistory, defineSimulations, defineOperations, defineFleet];

/** Runs one command line, and gives its exit status. */
export async function execute(argv: readonly string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  const program = new Command("kerf")
    .description("A node controller for Kubernetes on EC2 that writes down everything it sees, decides and does")
    .version(VERSION)
    .addHelpText("after", GUIDE)
    .showHelpAfterError("(add --help for usage and examples)")
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
      outputError: (text) =>
        text
          .trimEnd()
          .split("\n")
          .forEach((line) => terminal.complain(line)),
    })
    .exitOverride();
  for (const defineGroup of COMMAND_GROUPS) defineGroup(program, terminal);
  try {
    await program.parseAsync(argv, { from: "user" });
    const { damageSummary } = terminal;
    if (damageSummary === undefined) return 0;
    terminal.complain(`error: ${damageSummary}`);
    return 1;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (error instanceof CheckFailed) return 1;
    terminal.complain(`error: ${messageOf(error)}`);
    if (error instanceof InputError) return terminal.damageSummary === undefined ? 2 : 1;
    if (error instanceof Error && error.cause !== undefined) terminal.complain(`cause: ${messageOf(error.cause)}`);
    // These are faults in Kerf, and a report of one needs its place.
    if (error instanceof TypeError || error instanceof RangeError)
      for (const line of error.stack?.split("\n").slice(1) ?? []) terminal.complain(line);
    return 1;
  }
}
