import type { Command } from "../../schemas/commands/index.ts";
import type { SearchNote } from "../../schemas/repack.ts";
import type { Steering } from "./ledger.ts";
import type { Judgement } from "./proposal.ts";

export type SteeredNode = Steering & { node: string };

/** What one pass gives. */
export interface Decided {
  commands: Command[];
  /** All of them, changed or not. */
  verdicts: readonly Judgement[];
  searches: SearchNote[];
  /** Not logged: only the commands that follow from it are. */
  steered: readonly SteeredNode[];
  /** When to decide again if nothing is observed meanwhile. */
  wakeAtMs: number;
}
