import { Option, type Command } from "commander";
import type { DemoFlags } from "../demo.ts";
import { HUB_ADDRESS } from "../fleet/address.ts";
import type { FleetFlags } from "../fleet/client.ts";
import type * as Verbs from "../fleet/verbs.ts";
import { define, overriding, printing, wholeNumber } from "../options.ts";
import type { ServeFlags } from "../serve.ts";
import type { Terminal } from "../terminal.ts";

const SELECTOR = "only clusters with these names, or with these labels as for kubectl: env=prod,tier!=batch";
const DRY_RUN = "show which clusters it would cover, and change nothing";

const ACCESS_GUIDE = `
On loopback no token is needed. Any other address needs some: in those files, one TOKEN or NAME:TOKEN a line, or in
KERF_READ_TOKENS and KERF_WRITE_TOKENS. The API is described at /openapi.json.`;

const guarded = (command: Command): Command =>
  command
    .option("--read-tokens-file <file>", "tokens that may read (or KERF_READ_TOKENS_FILE)")
    .option("--write-tokens-file <file>", "tokens that may also change the fleet (or KERF_WRITE_TOKENS_FILE)")
    .option(
      "--allow-host <name>",
      "a DNS name to answer to; may be repeated (or KERF_ALLOWED_HOSTS)",
      (name, others: string[] | undefined) => [...(others ?? []), name],
    )
    .addHelpText("after", ACCESS_GUIDE);

function defineVerbs(fleet: Command, terminal: Terminal): void {
  const verb = (
    parent: Command,
    usage: string,
    act: keyof typeof Verbs,
    description: string,
    ...examples: string[]
  ) => {
    const lead = `  kerf fleet ${parent === fleet ? "" : `${parent.name()} `}${usage.split(" ", 1).join()} `;
    const command = parent
      .command(usage)
      .description(description)
      .addHelpText("after", `\nExamples:\n${examples.map((example) => (lead + example).trimEnd()).join("\n")}`);
    return command.action(async () => {
      const [verbs, { HubClient }] = await Promise.all([import("../fleet/verbs.ts"), import("../fleet/client.ts")]);
      const flags = command.optsWithGlobals<FleetFlags>();
      await verbs[act]({ terminal, hub: await HubClient.of(terminal, flags), flags }, command.args[0]);
    });
  };

  verb(
    fleet,
    "status",
    "status",
    "Show each cluster's cost, underuse and trouble",
    "",
    "-l env=prod",
    "-o json",
  ).option("-l, --selector <selector>", SELECTOR);
  verb(
    fleet,
    "apply [file]",
    "apply",
    "Replace the FleetPolicy, or start an ImageRollout",
    "policy.yaml",
    "-f - < policy.yaml",
  ).option("-f, --filename <file>", "the file, as kubectl takes it (- is standard input)");
  verb(
    fleet,
    "freeze",
    "freeze",
    "Start no voluntary disruption. Drains under way finish; provisioning and repair go on",
    '--reason "Incident 4711" --wait',
    "-l env=prod --for 2h --reason deploy",
    '--from 2027-11-26T00:00 --until 2027-11-30T00:00 --timezone America/New_York --reason "Black Friday"',
  )
    .option("--reason <text>", "why, for whoever finds a node held by it", "No reason was given")
    .option("-l, --selector <selector>", SELECTOR)
    .option("--from <time>", "when it begins, such as 2027-11-26T00:00 (default: now)")
    .option("--until <time>", "when it ends (default: when it is thawed)")
    .addOption(new Option("--for <duration>", "how long it lasts, such as 2h").conflicts("until"))
    .option("--timezone <zone>", "the IANA zone of times without an offset (default: UTC)")
    .addOption(new Option("--wait [duration]", "wait for every cluster to acknowledge it, or exit 1").preset("1m"))
    .addOption(new Option("--dry-run", DRY_RUN).conflicts("wait"));
  verb(fleet, "thaw [id]", "thaw", "End one freeze, or all that are in force", "", "ID");

  const rollout = fleet
    .command("rollout")
    .description("Move clusters to a new image in waves")
    .addHelpText("after", "\nExamples:\n  kerf fleet rollout start rollout.yaml\n  kerf fleet rollout status");
  verb(rollout, "start [file]", "startRollout", "Start an ImageRollout", "rollout.yaml")
    .option("-f, --filename <file>", "the file, as kubectl takes it (- is standard input)")
    .option("--dry-run", DRY_RUN);
  verb(rollout, "status [name]", "rolloutStatus", "Show rollouts, wave by wave", "", "al2023-jan -o json");
  verb(rollout, "halt <name>", "halt", "Go no further", 'al2023-jan --reason "DNS errors"').option(
    "--reason <text>",
    "why",
  );
  verb(rollout, "resume <name>", "resume", "Go on with a halted rollout", "al2023-jan");
  verb(rollout, "rollback <name>", "rollBack", "Pin the clusters that it reached to their former images", "al2023-jan")
    .alias("roll-back")
    .option("--reason <text>", "why");
  verb(
    rollout,
    "unpin <name>",
    "unpin",
    "Drop a rollout that is over, so that classes choose their images again",
    "al2023-jan",
  );

  verb(fleet, "log", "log", "Show who changed what, newest first", "", "--limit 20 --permits")
    .option("--limit <count>", "how many entries", wholeNumber(1, 500), 50)
    .option("--permits", "also each permit's grant and end")
    .option("--full", "each policy and rollout whole");
  verb(
    fleet,
    "release <permit>",
    "release",
    "Stop counting a permit whose cluster will never report its end",
    "PERMIT",
  );
  verb(fleet, "forget <cluster>", "forget", "Drop a silent cluster and its permits from the hub", "old-staging");
}

export function defineFleet(program: Command, terminal: Terminal): void {
  const demo = define(
    program,
    "demo",
    "Watch Kerf run a simulated fleet, with the dashboard; it needs no cluster, AWS account or Kafka",
    "",
    `--log demo-logs --listen ${HUB_ADDRESS}`,
    "--speed 1000 --duration 2h",
  );
  printing(guarded(demo))
    .option("--log <log>", "an empty or new folder, or kafka://host:port (default: a temporary folder)")
    .option("--listen <host:port>", "where to serve; port 0 is any free one", "127.0.0.1:0")
    .option("--speed <n>", "simulated seconds in a real one", wholeNumber(1, 1_000_000), 20)
    .option(
      "--duration <duration>",
      "stop after this much simulated time (default: 30m, or never once the dashboard or API is used)",
    )
    .action(async (flags: DemoFlags) => (await import("../demo.ts")).demo(terminal, flags));

  const serve = define(
    program,
    "serve",
    "Run the hub: one view of many clusters, their policy, freezes and rollouts, the API and the dashboard",
    "kafka://kafka-1:9092,kafka-2:9092",
    "logs/",
    "examples/idle-cluster.yaml",
    "kafka://kafka:9092 --listen 0.0.0.0:8090 --read-tokens-file readers --write-tokens-file writers",
  );
  overriding(printing(guarded(serve)))
    .argument("<source...>", "kafka://host:port, log folders, folders of those, exported files, and dumps (one each)")
    .option("--listen <host:port>", "where to serve; port 0 is any free one", HUB_ADDRESS)
    .option("--log <log>", "where the fleet log lies (default: beside the clusters' logs)")
    .addHelpText("after", "\n--prices, --catalog and --config apply to the dumps. A log is shown as it was recorded.")
    .action(async (sources: string[], flags: ServeFlags) =>
      (await import("../serve.ts")).serve(terminal, sources, flags),
    );

  const fleet = define(
    program,
    "fleet",
    "See and steer the fleet through its hub",
    "status -l env=prod",
    "apply policy.yaml",
    'freeze --for 2h --reason "Sale"',
    "thaw",
    "rollout start rollout.yaml --hub https://kerf.example.com --token-file ~/.kerf-token",
  );
  printing(fleet)
    .option("--hub <url>", `where kerf serve listens (default: KERF_HUB, else http://${HUB_ADDRESS})`)
    .option("--token-file <file>", "a file that holds your token (default: the token in KERF_TOKEN)")
    .configureHelp({ showGlobalOptions: true });
  defineVerbs(fleet, terminal);
}
