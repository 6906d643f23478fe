import { isManaging } from "../../projections/state.ts";
import { actionKey, type Action, type Command } from "../../schemas/commands/index.ts";
import type { Attempt } from "../../schemas/decisions.ts";
import type { SearchNote } from "../../schemas/repack.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { View } from "../core/view.ts";

/** How long an action that succeeded counts as done, while Kerf waits to see its effect. */
const AWAITED_MS = 10 * SECOND;
const LONGEST_BACKOFF_MS = 30 * SECOND;

function retryAtMs({ outcome, failures }: Required<Pick<Attempt, "outcome" | "failures">>): number {
  return outcome.atMs + (failures === 0 ? AWAITED_MS : Math.min(250 * 2 ** failures, LONGEST_BACKOFF_MS));
}

/** What one pass will write to the log, besides its verdicts. A command's ID is its place here. */
export class Outbox {
  readonly commands: Command[] = [];
  readonly searches: SearchNote[] = [];
  readonly #wanted = new Set<string>();

  constructor(private readonly view: View) {}

  /** Issues a command that only moves Kerf's own state on. */
  record(transition: Exclude<Command, Action>): void {
    this.commands.push(transition);
  }

  /**
   * Issues an action unless it is in flight, done and not yet seen, or backing off. A workflow calls this on every pass
   * for as long as it wants the effect, which is all that retries and restarts need. Returns whether it was issued.
   */
  want(action: Action): boolean {
    const { state, reached } = this.view;
    const key = actionKey(action);
    if (!isManaging(state) || this.#wanted.has(key)) return false;
    const attempt = state.attempts.get(key);
    if (attempt) {
      const { outcome, failures } = attempt;
      if (!outcome) return false;
      const isRepeat = failures > 1 || sameValue(attempt.action, action);
      if (isRepeat && !reached(retryAtMs({ outcome, failures }))) return false;
    }
    this.#wanted.add(key);
    this.commands.push(action);
    return true;
  }
}
