import { ZodError } from "zod";
import { Journal, type Fold } from "../log/journal.ts";
import { LogDamaged, type Log } from "../log/log.ts";
import { keyframeOf } from "../projections/keyframe.ts";
import { StateBuilder } from "../projections/state-builder.ts";
import { emptyState, type MutableState } from "../projections/state.ts";
import { messageOf } from "../schemas/errors.ts";
import { problemOf } from "../schemas/problem.ts";
import type { LogRecord } from "../schemas/records.ts";

/** Adds a record that was read from a log. A keyframe's rows are checked only here, so a bad one is damage. */
export function foldRead(builder: StateBuilder, record: LogRecord): void {
  try {
    builder.add(record);
  } catch (error) {
    if (record.type !== "KeyframeChunk" && record.type !== "StateCarried") throw error;
    const { field, message } =
      error instanceof ZodError ? problemOf(error) : { field: "rows", message: messageOf(error) };
    throw new LogDamaged(
      `record ${record.seq}`,
      `a keyframe's table ${record.data.table} is malformed: ${field}: ${message}`,
      true,
    );
  }
}

const CLUSTER_FOLD: Fold<MutableState> = {
  begin() {
    const builder = new StateBuilder();
    return {
      get state() {
        return builder.state;
      },
      set state(state) {
        builder.state = state;
      },
      add: (record) => foldRead(builder, record),
    };
  },
  emptyAt: (seq) => ({ ...emptyState(), seq }),
  keyframeOf,
  keyframeAfterBytes: 2 ** 21,
};

/** A cluster's log. Without a keyframe it goes on from nothing, since the cluster can be listed again. */
export class ClusterJournal extends Journal<MutableState> {
  constructor(log: Log, onRecord?: (record: LogRecord) => void) {
    super(log, CLUSTER_FOLD, onRecord);
  }
}
