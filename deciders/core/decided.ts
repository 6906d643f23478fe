import type { Command } from "../../schemas/commands/index.ts";
import type { SearchNote } from "../../schemas/repack.ts";
import type { Judgement } from "./proposal.ts";

/** What one pass gives. */
export interface Decided {
  commands: Command[];
  /** All of them, changed or not. */
  verdicts: readonly Judgement[];
  searches: SearchNote[];
  /** When to decide again if nothing is observed meanwhile. */
  wakeAtMs: number;
}
