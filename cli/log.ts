import { selectRecords } from "../analysis/records.ts";
import { whenOf } from "../analysis/time.ts";
import { lineOf } from "../log/codec.ts";
import type { LogRecord } from "../schemas/records.ts";
import { withRecords, type LogFlags } from "./flags.ts";
import { styled, type Line, type Terminal } from "./terminal.ts";

/** Lines are printed as they come, so the columns are fixed. The few longer types push their summary along. */
const TYPE_COLUMNS = 23;

function recordLine({ seq, atMs, type }: LogRecord, summary: string): Line {
  const stamp = styled("dim", `${`${seq}`.padStart(7)}  ${new Date(atMs).toISOString()}  `);
  const name = summary ? `${type.padEnd(TYPE_COLUMNS)}  ` : type;
  return [stamp, type === "Decision" || type === "Outcome" ? styled("bold", name) : name, summary];
}

export async function log(terminal: Terminal, source: string, flags: LogFlags): Promise<void> {
  const { follow, node, type: types } = flags;
  const filter = { since: whenOf("--since", flags.since), until: whenOf("--until", flags.until), follow, node, types };
  const isShown = ({ type }: LogRecord) =>
    types !== undefined || (type !== "KeyframeStarted" && type !== "KeyframeChunk");
  await withRecords(terminal, source, flags, async (found) => {
    const { batches, summarize } = await selectRecords(found, filter);
    for await (const records of batches) {
      if (flags.output === "json") await terminal.records(records.map(lineOf));
      else await terminal.print(records.filter(isShown).map((record) => recordLine(record, summarize(record))));
    }
  });
}
