import { explain } from "../../analysis/explain/index.ts";
import { importDump } from "../../analysis/import.ts";
import { momentOfLog } from "../../analysis/source.ts";
import { MemoryLog } from "../../log/memory.ts";
import { readDumps } from "../../producers/dump/read.ts";
import { ClusterJournal } from "../../runtime/journal.ts";

export const NINE_MS = Date.parse("2027-01-04T09:00:00Z");
export const NODE = "ip-10-0-1-12.ec2.internal";
export const CLAIM = "default-b9d4m";
export const INSTANCE = "i-0a1b2c3d4e5f60012";
export const TICK = { type: "Tick", data: { behindMs: 0 } };
export const options = { warn: () => undefined };

export const exampleDump = () => readDumps(["examples/idle-cluster.yaml"], options);

/** The example as a log, open for a test to write on. */
export async function exampleLog() {
  const log = new MemoryLog("shop");
  await importDump(log, await exampleDump(), options);
  const journal = new ClusterJournal(log);
  const state = await journal.open(NINE_MS);
  const at = (minutes, ...events) => journal.append(events, NINE_MS + minutes * 60_000);
  /** Records these commands as carried out, and gives the ID of the first. */
  const command = async (minutes, ...commands) => {
    await at(minutes, TICK);
    const data = { sawSeq: state.seq, version: "0.0.1", advice: false, commands, verdicts: [], cleared: [] };
    await at(minutes, { type: "Decision", data });
    return `${data.sawSeq}.0`;
  };
  return { log, journal, state, at, command };
}

export const explainIn = async (log, name) => explain(await momentOfLog(log, options), name);
