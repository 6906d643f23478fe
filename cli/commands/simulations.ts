import type { Command } from "commander";
import type { SimulateFlags } from "../flags.ts";
import { CheckFailed, define, overriding, printing, wholeNumber } from "../options.ts";
import type { Terminal } from "../terminal.ts";

export function defineSimulations(program: Command, terminal: Terminal): void {
  const simulating = define(
    program,
    "simulate",
    "Play a scenario against the real controller, in virtual time",
    "",
    "spike --log spike-log",
    "my-scenario.yaml --faults --seed 7",
  );
  overriding(printing(simulating))
    .argument("[scenario]", "a file, or a built-in one's name; without it, those are listed")
    .option("--seed <n>", "decides everything that is left to chance", wholeNumber(0, 2 ** 32 - 1), 1)
    .option("--faults", "inject every kind of fault, and not only those that the scenario names")
    .option("--log <log>", "an empty or new log, to keep the records in")
    .action(async (scenario: string | undefined, flags: SimulateFlags) => {
      const { listScenarios, simulate } = await import("../simulate.ts");
      if (scenario === undefined) await listScenarios(terminal, flags);
      else if (!(await simulate(terminal, scenario, flags))) throw new CheckFailed();
    });
}
