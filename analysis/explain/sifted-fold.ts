import type { Foldable } from "../../projections/fold.ts";
import { StateBuilder } from "../../projections/state-builder.ts";
import type { MutableState } from "../../projections/state.ts";
import type { Sieve } from "../sift.ts";

interface Reader {
  /** Given what the log starts from, where that is a keyframe or a lifeboat's rows. */
  begin(state: MutableState): void;
  /** Given each later record with the state before it, which `fold` moves on. */
  follow(state: MutableState, record: Foldable, fold: () => void): void;
}

/** Folds what a sieve takes, so that its state holds little else. Of keyframes it has the sieve take only the first. */
export class SiftedFold {
  readonly #builder = new StateBuilder({ isSifted: true });
  #hasBegun = false;

  constructor(
    private readonly sieve: Sieve,
    tables: readonly string[],
    private readonly reader: Reader,
  ) {
    sieve.tables = tables;
  }

  add(record: Foldable): void {
    const due = this.#builder.take(record);
    const { state } = this.#builder;
    if (!state) return;
    if (!this.#hasBegun && record.type === "KeyframeEnded") this.#begin(state);
    if (this.#hasBegun) return due.forEach((next) => this.reader.follow(state, next, () => this.#builder.add(next)));
    // A lifeboat's log starts with rows of the state, and then its writer.
    this.#builder.add(record);
    if (record.type !== "StateCarried") this.#begin(state);
  }

  #begin(state: MutableState): void {
    this.#hasBegun = true;
    this.sieve.tables = undefined;
    this.reader.begin(state);
  }
}
