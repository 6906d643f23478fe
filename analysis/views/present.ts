import type { Log } from "../../log/log.ts";
import { fold } from "../../projections/fold.ts";
import { emptyState, type MutableState } from "../../projections/state.ts";
import { Table } from "../../projections/table.ts";
import { TICK } from "../dump-events.ts";
import { pastOf, type Moment } from "../source.ts";

/** Rows are immutable, so the copy shares them. */
function copyOf(state: MutableState): MutableState {
  const { cluster, seq, nowMs, facts } = state;
  const copy = { ...emptyState(), cluster, seq, nowMs, facts: { ...facts } };
  for (const name of Object.keys(copy) as (keyof MutableState)[]) {
    const [from, to]: unknown[] = [state[name], copy[name]];
    if (from instanceof Table && to instanceof Table) for (const [key, row] of from.entries()) to.set(key, row);
  }
  return copy;
}

/** What `momentOfLog` gives for the log's last record, without reading it: a copy, since the live state moves on. */
export function presentMoment(log: Log, live: MutableState): Moment {
  const state = copyOf(live);
  const { cluster, seq: lastSeq, nowMs } = state;
  fold(state, { ...TICK, cluster, seq: lastSeq + 1, atMs: nowMs });
  return { state, isAsRecorded: state.facts.writer?.origin !== "import", ...pastOf(log, lastSeq, nowMs) };
}
