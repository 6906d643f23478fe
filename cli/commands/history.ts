import { Option, type Command } from "commander";
import type { DumpFlags, ExportFlags, LogFlags, ReadFlags, ReplayFlags } from "../flags.ts";
import {
  AT,
  CheckFailed,
  define,
  LOG,
  printing,
  readingDumps,
  readingLogs,
  SOURCES,
  TIME,
  wholeNumber,
} from "../options.ts";
import type { Terminal } from "../terminal.ts";

export function defineHistory(program: Command, terminal: Terminal): void {
  const explain = define(
    program,
    "explain",
    "Say why something is where it is, and what would change that",
    "ip-10-0-1-13.ec2.internal examples/idle-cluster.yaml",
    "default/train-0 kafka://localhost:9092 --at -1h",
    "deployment/web examples/idle-cluster.yaml -n shop",
    "1042.0 kerf-log",
  );
  readingDumps(readingLogs(explain), AT)
    .argument(
      "<name>",
      "a node, NodeClaim, instance ID, pod, NodePool or command ID, even one long gone; or deployment/NAME, statefulset/NAME, job/NAME or cronjob/NAME",
    )
    .argument("<source...>", SOURCES)
    .option("-n, --namespace <name>", "that of the workload or pod, where several have its name")
    .option("--all", "list every step, routine ones too, and shorten nothing")
    .action(async (name: string, sources: string[], flags: ReadFlags) =>
      (await import("../explain.ts")).explain(terminal, name, sources, flags),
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
      (await import("../import.ts")).importDumps(terminal, paths, flags),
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
    .action(async (source: string, flags: LogFlags) => (await import("../log.ts")).log(terminal, source, flags));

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
    .option(
      "--threads <count>",
      "share the log among this many (default: for a long log, one for each core, up to 8)",
      wholeNumber(1, 64),
    )
    .action(async (source: string, flags: ReplayFlags) => {
      if (!(await (await import("../replay.ts")).replay(terminal, source, flags))) throw new CheckFailed();
    });

  defineSharing(program, terminal);
}

function defineSharing(program: Command, terminal: Terminal): void {
  define(
    program,
    "dump",
    "Print the cluster as a dump, with only the fields that Kerf reads",
    "| kerf waste -",
    "--context prod --out prod.json.gz",
  )
    .addOption(new Option("-o, --output <format>", "a dump is always JSON").choices(["json"]).default("json"))
    .option("--out <file>", "write to a file, compressed if its name ends in .gz", "-")
    .option("--kubeconfig <file>", "as for kubectl")
    .option("--context <name>", "as for kubectl")
    .action(async (flags: DumpFlags) => (await import("../dump.ts")).dump(terminal, flags));

  const exporting = define(
    program,
    "export",
    "Write a log or a dump as one file that stands alone",
    "kerf-log --since -6h --out incident.ndjson.gz",
    "kafka://localhost:9092 --anonymize --legend names.json --out shared.ndjson.gz",
    "cluster.json --anonymize --out shared.ndjson",
  );
  readingDumps(readingLogs(exporting), "when a dump was taken, by default its newest timestamp")
    .argument("<source...>", SOURCES)
    .requiredOption("--out <file>", "compressed if its name ends in .gz (- is standard output)")
    .option("--since <time>", "from the last keyframe at or before this time")
    .option("--until <time>", "up to this time")
    .option("--anonymize", "replace every name, label, address and ID")
    .option("--legend <file>", "with --anonymize: save what stands for each name, for your own use")
    .action(async (sources: string[], flags: ExportFlags) =>
      (await import("../export.ts")).exportSource(terminal, sources, flags),
    );
}
