import { fold, type Foldable } from "./fold.ts";
import { restoreChunk } from "./keyframe.ts";
import { emptyState, type MutableState } from "./state.ts";

/** Folds a log, or any suffix of one. A suffix has no state until its first complete keyframe has been read. */
export class StateBuilder {
  /** Undefined until the state is whole. */
  state: MutableState | undefined;
  #restoring: MutableState | undefined;

  add(record: Foldable): void {
    if (!this.state && record.seq === 1) this.state = emptyState();
    if (!this.state) this.#restore(record);
    if (this.state) fold(this.state, record);
  }

  #restore(record: Foldable): void {
    if (record.type === "KeyframeStarted") this.#restoring = emptyState();
    else if (record.type === "KeyframeChunk" && this.#restoring) restoreChunk(this.#restoring, record.data);
    else if (record.type === "KeyframeEnded") this.state = this.#restoring;
    else this.#restoring = undefined;
  }
}
