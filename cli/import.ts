import { importDump } from "../analysis/import.ts";
import { withLog } from "../analysis/source.ts";
import { isLog, openLog } from "../log/open.ts";
import { readDumps } from "../producers/dump/read.ts";
import { readConfig } from "../runtime/config.ts";
import { InputError } from "../schemas/errors.ts";
import { counted } from "../schemas/values/text.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import type { Terminal } from "./terminal.ts";

/** Undefined where there is no log yet, or no single one. */
async function clusterAt(location: string, { warn }: Terminal): Promise<string | undefined> {
  if (!(await isLog(location))) return undefined;
  try {
    return await withLog(location, { warn }, ({ cluster }) => Promise.resolve(cluster));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export async function importDumps(terminal: Terminal, paths: string[], flags: ReadFlags & { log: string }) {
  const options = await sourceOptions(terminal, flags);
  const { clusterName, logMaxMebibytes, logRetentionDays } = await readConfig(flags.config);
  const dump = await readDumps(paths, options);
  const log = await openLog(flags.log, {
    cluster:
      flags.cluster ??
      (await clusterAt(flags.log, terminal)) ??
      (terminal.env.CLUSTER_NAME || clusterName || "default"),
    maxBytes: logMaxMebibytes * 2 ** 20,
    retentionDays: logRetentionDays,
    warn: terminal.warn,
  });
  const result = await importDump(log, dump, options).finally(() => log.close());
  const { changes, at, cluster, firstSeq, lastSeq } = result;
  const line = `Imported ${counted(changes, "change")} to cluster ${cluster} at ${at}: records ${firstSeq} to ${lastSeq} of ${result.log}.`;
  await (flags.output === "json" ? terminal.json(result) : terminal.print([line]));
}
