import type { View } from "./view.ts";

/** The search steps that one pass may spend. Urgent methods come first, and so have the first call on them. */
export class StepBudget {
  /** Offline there is no hurry, and every search runs to its end. */
  readonly isUnlimited: boolean;
  #left: number;

  constructor(
    private readonly view: View,
    steps: number,
  ) {
    this.#left = steps;
    this.isUnlimited = steps === Infinity;
  }

  get left(): number {
    return this.#left;
  }

  spend(steps: number): void {
    this.#left -= steps;
  }

  /** Whether there are steps left to begin a search. If not, the next pass is due at once. */
  allowsSearch(): boolean {
    return this.#left > 0 || this.view.reached(this.view.state.nowMs + 1);
  }
}
