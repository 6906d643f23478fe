import { Command, CommanderError, Option } from "commander";
import { InputError, messageOf } from "../schemas/errors.ts";
import { VERSION } from "../schemas/version.ts";
import type { DemoFlags, LogFlags, PlanFlags, ReadFlags, SimulateFlags } from "./flags.ts";
import { CheckFailed, define, overriding, printing, readingDumps, readingLogs, TIME, wholeNumber } from "./options.ts";
import type { RunOptions } from "./run.ts";
import { Terminal, type Streams } from "./terminal.ts";

const SOURCES = "a log, an exported file, or dump files and folders (- is standard input)";
const LOG = "a log's folder, kafka://host:port[,host:port], or an exported file";

const GUIDE = `
A dump is the output of kubectl get ... -o yaml or json. A log is what kerf run and kerf import write.
Exit status: 0 done; 1 a check or the run failed; 2 bad usage or input.`;

const AT = "the time to ask about, by default the newest in the source";

/** Each command's code is loaded only when it runs, so that none waits for SDKs that it does not use. */
function defineCommands(program: Command, terminal: Terminal): void {
  define(program, "run", "Run the controller", "", "--mode manage --cluster prod --log kafka://kafka:9092")
    .addOption(
      new Option("--mode <mode>", "observe (the default) only records; manage acts").choices(["observe", "manage"]),
    )
    .option("--log <log>", "a folder, or kafka://host:port[,host:port] (default: kerf-log)")
    .option("--listen <host:port>", "where to serve probes and metrics (default: 127.0.0.1:8080)")
    .option("--cluster <name>", "the cluster's name (default: CLUSTER_NAME)")
    .option("--config <file>", "a config file in YAML or JSON")
    .action(async (options: RunOptions) => (await import("./run.ts")).run(options));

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
    .action(async (sources: string[], flags: PlanFlags) => (await import("./plan.ts")).plan(terminal, sources, flags));

  const explain = define(
    program,
    "explain",
    "Say why something is where it is, and what would change that",
    "ip-10-0-1-13.ec2.internal examples/idle-cluster.yaml",
    "default/train-0 kafka://localhost:9092 --at -1h",
    "1042.0 kerf-log",
  );
  readingDumps(readingLogs(explain), AT)
    .argument("<name>", "a node, NodeClaim, instance ID, pod, NodePool or command ID, even one long gone")
    .argument("<source...>", SOURCES)
    .action(async (name: string, sources: string[], flags: ReadFlags) =>
      (await import("./explain.ts")).explain(terminal, name, sources, flags),
    );

  const importing = define(
    program,
    "import",
    "Append to a log what has changed in a dump",
    "monday.json --log history",
    "- --log history --at 2027-01-05T09:00:00Z",
  );
  readingDumps(printing(importing), "when the dump was taken, by default its newest timestamp")
    .argument("<dump...>", "files and folders that together make one dump (- is standard input)")
    .requiredOption("--log <log>", "a folder, or kafka://host:port[,host:port]")
    .option("--cluster <name>", "the cluster's name (default: the log's, else CLUSTER_NAME, else default)")
    .action(async (paths: string[], flags: ReadFlags & { log: string }) =>
      (await import("./import.ts")).importDumps(terminal, paths, flags),
    );

  readingLogs(
    define(
      program,
      "log",
      "Print a log's records",
      "kerf-log --since -1h --type Decision,Outcome",
      "kerf-log --node ip-10-0-1-13.ec2.internal",
      "kafka://localhost:9092 --follow -o json",
    ),
  )
    .argument("<source>", LOG)
    .option("-f, --follow", "wait for more records")
    .option("--since <time>", `from this time: ${TIME}`)
    .option("--until <time>", "up to this time")
    .option("--node <name>", "only about this node, its claim, instance, pods, commands and outcomes")
    .option("--type <type>", "only of these types; repeat it, or use commas", (text, earlier: string[] | undefined) => [
      ...(earlier ?? []),
      ...text.split(","),
    ])
    .action(async (source: string, flags: LogFlags) => (await import("./log.ts")).log(terminal, source, flags));

  readingLogs(
    define(
      program,
      "replay",
      "Check a log's hash chain, and make every decision again",
      "kerf-log",
      "kafka://localhost:9092 --cluster prod --diff",
    ),
  )
    .argument("<source>", LOG)
    .option("--diff", "list every difference, and not only the first")
    .action(async (source: string, flags: ReadFlags & { diff?: boolean }) => {
      if (!(await (await import("./replay.ts")).replay(terminal, source, flags))) throw new CheckFailed();
    });

  printing(define(program, "catalog", "Save a region's instance types and prices from AWS", "--out us-east-1.json"))
    .requiredOption("--out <file>", "where to save them, for --catalog")
    .action(async (flags: ReadFlags & { out: string }) => (await import("./catalog.ts")).catalog(terminal, flags));
}

function defineSimulations(program: Command, terminal: Terminal): void {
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
    .action(async (flags: DemoFlags) => (await import("./demo.ts")).demo(terminal, flags));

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
      const { listScenarios, simulate } = await import("./simulate.ts");
      if (scenario === undefined) await listScenarios(terminal, flags);
      else if (!(await simulate(terminal, scenario, flags))) throw new CheckFailed();
    });
}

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
  defineCommands(program, terminal);
  defineSimulations(program, terminal);
  try {
    await program.parseAsync(argv, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (error instanceof CheckFailed) return 1;
    terminal.complain(`error: ${messageOf(error)}`);
    if (error instanceof InputError) return 2;
    if (error instanceof Error && error.cause !== undefined) terminal.complain(`cause: ${messageOf(error.cause)}`);
    // These are faults in Kerf, and a report of one needs its place.
    if (error instanceof TypeError || error instanceof RangeError)
      for (const line of error.stack?.split("\n").slice(1) ?? []) terminal.complain(line);
    return 1;
  }
}
