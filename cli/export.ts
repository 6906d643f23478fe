import { LogExport, type ExportReport } from "../analysis/export.ts";
import { importDump } from "../analysis/import.ts";
import { logAmong, withLog } from "../analysis/source.ts";
import { whenOf } from "../analysis/time.ts";
import type { Log } from "../log/log.ts";
import { MemoryLog } from "../log/memory.ts";
import { readDumps } from "../producers/dump/read.ts";
import { InputError } from "../schemas/errors.ts";
import { counted } from "../schemas/values/text.ts";
import { sourceOptions, type ExportFlags } from "./flags.ts";
import { checkOutFile, writeLines } from "./out-file.ts";
import { recordProgress } from "./progress.ts";
import type { Terminal } from "./terminal.ts";

async function checkTargets(
  sources: readonly string[],
  { out, legend, anonymize, cluster }: ExportFlags,
): Promise<void> {
  if (legend !== undefined && !anonymize) throw new InputError("--legend goes with --anonymize");
  if (cluster !== undefined && !/^[\w.-]{1,100}$/.test(cluster))
    throw new InputError("--cluster: use up to 100 letters, digits, dots, hyphens and underscores");
  if (legend === out) throw new InputError("--legend and --out must name different files");
  await checkOutFile("--out", out, sources);
  if (legend !== undefined) await checkOutFile("--legend", legend, sources);
}

function reportLines(
  { records, cluster, first, head, anonymized }: ExportReport,
  { out, legend }: ExportFlags,
): string[] {
  return [
    `Exported ${counted(records, "record")} of cluster ${cluster} to ${out}, from ${first.at} to ${head.at}.`,
    `Head: record ${head.seq}, hash ${head.hash}`,
    ...(anonymized
      ? [
          "Names, labels, addresses and IDs are replaced. Times, sizes, instance types, zones and prices are not.",
          legend === undefined
            ? "To learn what your nodes are called in it, export again with --legend FILE."
            : `${legend} says what stands for each name. Keep it to yourself.`,
        ]
      : []),
  ];
}

export async function exportSource(terminal: Terminal, sources: string[], flags: ExportFlags): Promise<void> {
  await checkTargets(sources, flags);
  const options = await sourceOptions(terminal, flags);
  const [since, until] = [whenOf("--since", flags.since), whenOf("--until", flags.until)];

  async function write(log: Log): Promise<ExportReport> {
    const onProgress = flags.out === "-" ? undefined : recordProgress(terminal, "Exporting");
    const exporting = new LogExport(log, { since, until, anonymize: flags.anonymize, onProgress });
    await writeLines(terminal, "--out", flags.out, exporting.lines());
    terminal.status("");
    const legend = JSON.stringify(Object.fromEntries(exporting.legend), undefined, 2);
    if (flags.legend !== undefined) await writeLines(terminal, "--legend", flags.legend, [legend.split("\n")]);
    return exporting.report;
  }
  async function ofDumps(): Promise<Log> {
    const log = new MemoryLog(flags.cluster ?? "default");
    await importDump(log, await readDumps(sources, options), options);
    return log;
  }

  const location = await logAmong(sources);
  const forDumps = (["at", "prices", "catalog", "config"] as const).find((flag) => flags[flag] !== undefined);
  if (location !== undefined && forDumps)
    throw new InputError(`--${forDumps} is for dumps: a log is exported as it was recorded`);
  const report = await (location === undefined ? write(await ofDumps()) : withLog(location, options, write));
  if (report.differenceCount)
    terminal.warn(
      `this Kerf makes ${counted(report.differenceCount, "decision")} of the export otherwise than recorded; kerf replay on the original shows whether it does there too`,
    );
  if (flags.out === "-" || flags.legend === "-") return;
  await (flags.output === "json"
    ? terminal.json({ ...report, out: flags.out })
    : terminal.print(reportLines(report, flags)));
}
