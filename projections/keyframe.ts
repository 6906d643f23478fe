import { ClusterFacts, ROWS, TABLE_NAMES, type Rows, type TableName } from "../schemas/keyframe.ts";
import type { EventOf } from "../schemas/records.ts";
import { errorIn } from "../schemas/values/compiled.ts";
import { putPod } from "./pods.ts";
import type { MutableState, Tables } from "./state.ts";

const ROWS_PER_CHUNK = 250;
const FACTS_TABLE = "cluster";

export type KeyframeEvent = EventOf<"KeyframeStarted" | "KeyframeChunk" | "KeyframeEnded">;
type Chunk = EventOf<"KeyframeChunk">["data"];

/** The state as records. Rows are immutable, so these stay true while the state moves on. */
export function keyframeOf(state: MutableState): KeyframeEvent[] {
  const chunks: Chunk[] = [{ table: FACTS_TABLE, rows: [{ ...state.facts }] }];
  for (const table of TABLE_NAMES) {
    const rows = state[table].entries();
    for (let start = 0; start < rows.length; start += ROWS_PER_CHUNK) {
      chunks.push({ table, rows: rows.slice(start, start + ROWS_PER_CHUNK) });
    }
  }
  const { setBacks } = state.facts;
  return [
    { type: "KeyframeStarted", data: { asOfSeq: state.seq, ...(setBacks && { setBacks }) } },
    ...chunks.map((data) => ({ type: "KeyframeChunk" as const, data })),
    { type: "KeyframeEnded", data: { asOfSeq: state.seq, chunks: chunks.length } },
  ];
}

/** The stored row itself, as with records: their schemas change no value. */
function checkedRow<Name extends TableName>(name: Name, row: unknown): Rows[Name] {
  const error = errorIn(ROWS[name], row);
  if (error) throw error;
  return row as Rows[Name];
}

function restoreRow<Name extends TableName>(table: Tables[Name], name: Name, key: string, value: unknown): void {
  table.set(key, checkedRow(name, value));
}

/** Adds one chunk of a keyframe to a state that is being restored. Throws if it is malformed. */
export function restoreChunk(state: MutableState, { table, rows }: Chunk): void {
  if (table === FACTS_TABLE) {
    state.facts = ClusterFacts.parse(rows[0]);
    return;
  }
  const name = TABLE_NAMES.find((known) => known === table);
  if (!name) throw new Error(`unknown table ${table}`);
  for (const [key, value] of rows as [string, unknown][]) {
    if (name === "pods") putPod(state, checkedRow(name, value));
    else restoreRow(state[name], name, key, value);
  }
}
