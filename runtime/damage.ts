import { NewerFormat } from "../log/codec.ts";
import type { Log, LogDamaged } from "../log/log.ts";
import { Writer, type LogRecord } from "../schemas/records.ts";
import { isMapping } from "../schemas/kube/fields.ts";
import { VERSION } from "../schemas/version.ts";
import { checkSameHistory } from "./same-history.ts";

function writerIn({ type, data }: LogRecord): Writer | undefined {
  if (type === "WriterStarted") return data;
  const [facts] = type === "KeyframeChunk" && data.table === "cluster" ? data.rows : [];
  return isMapping(facts) ? Writer.safeParse(facts.writer).data : undefined;
}

/**
 * Throws unless a damaged log is this writer's to set aside. What can still be read of it may show that it is another
 * cluster's or a later release's, and then the fault is in the configuration.
 */
export async function checkOwnDamage(log: Log, damage: LogDamaged, writer: Writer): Promise<void> {
  let last: Writer | undefined;
  for await (const records of log.read({ from: { keyframeAtMs: Infinity }, onDamage: () => undefined }))
    for (const record of records) last = writerIn(record) ?? last;
  checkSameHistory(log.location, last, writer);
  if (last && damage.isAsWritten && last.version.localeCompare(VERSION, "en", { numeric: true }) > 0)
    throw new NewerFormat(
      `Kerf ${last.version} wrote this log, and ${VERSION} cannot read it. Upgrade Kerf. ${damage.message}`,
    );
}
