import { decide } from "../deciders/decide.ts";
import { decisionOf } from "../deciders/decision.ts";
import type { Log } from "../log/log.ts";
import type { Dump, Warn } from "../producers/dump/read.ts";
import type { State } from "../projections/state.ts";
import { ClusterJournal } from "../runtime/journal.ts";
import { checkSameHistory } from "../runtime/same-history.ts";
import { InputError } from "../schemas/errors.ts";
import { formatTime } from "../schemas/values/time.ts";
import { changesIn, IMPORTER, overrideEvents, TICK, type Overrides } from "./dump-events.ts";
import { resolveWhen, type When } from "./time.ts";

function checkFits(log: Log, state: State | undefined, atMs: number): void {
  if (!state) return;
  checkSameHistory(log.location, state.facts.writer, IMPORTER);
  if (state.seq === 0 || atMs >= state.nowMs) return;
  throw new InputError(
    `The dump is of ${formatTime(atMs)}, but the log at ${log.location} already reaches ${formatTime(state.nowMs)}, ` +
      "and time never runs backwards: import dumps oldest first, or say with --at when this one was taken",
  );
}

/** Appends what has changed since the log's last record, and then Kerf's advice. */
export async function importDump(log: Log, dump: Dump, options: Overrides & { at?: When; warn: Warn }) {
  const atMs = resolveWhen(options.at, dump.newestAtMs ?? Date.now());
  const journal = new ClusterJournal(log);
  // Opening a log fences its writer, so look first: this may be a running controller's.
  await journal.catchUp();
  checkFits(log, journal.state, atMs);
  try {
    const state = await journal.open(atMs);
    checkFits(log, state, atMs);
    const firstSeq = state.seq + 1;
    const changes = [...(await overrideEvents(state, options)), ...changesIn(dump, state, options.warn)];
    await journal.append([{ type: "WriterStarted", data: IMPORTER }, ...changes, TICK], atMs);
    const decision = decisionOf(state, decide(state), IMPORTER.version);
    if (decision) await journal.append([{ type: "Decision", data: decision }], atMs);
    if (journal.isKeyframeDue(atMs)) await journal.writeKeyframe(atMs);
    const { cluster, location } = log;
    return { cluster, log: location, at: formatTime(atMs), changes: changes.length, firstSeq, lastSeq: state.seq };
  } finally {
    await journal.close();
  }
}
