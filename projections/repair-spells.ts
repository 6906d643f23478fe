/** How the failures of the last hour ended. That tells an outage that is healing from a few dead nodes. */
import type { Condition } from "../schemas/objects/common.ts";
import type { Node } from "../schemas/objects/node.ts";
import type { Spell } from "../schemas/repair.ts";
import { HOUR, MINUTE } from "../schemas/values/time.ts";
import type { MutableState } from "./state.ts";

/** A node that turns Ready this soon after its creation has only booted. */
const BOOTS_WITHIN_MS = 5 * MINUTE;

export const spellKeyOf = ({ node, condition, sinceMs }: Spell): string => `${node} ${condition} ${sinceMs}`;

/** A recovery replaces the spell's earlier end by a removal, which it has called off. */
export function noteSpell({ spells }: MutableState, spell: Spell): void {
  spells.set(spellKeyOf(spell), spell);
}

/** A Ready node's `lastTransitionTime` shows a return that Kerf missed, for a lost watch or a lost log. */
export function noteUnseenRecovery(state: MutableState, node: Node, report: Condition): void {
  const last = node.conditions.Ready;
  const bootedAtMs = (node.createdAtMs ?? Infinity) + BOOTS_WITHIN_MS;
  const sinceMs = last === report ? bootedAtMs : (last?.sinceMs ?? Infinity);
  const { sinceMs: returnedAtMs = 0 } = report;
  if (returnedAtMs <= sinceMs || returnedAtMs + HOUR <= state.nowMs) return;
  const untilMs = Math.min(returnedAtMs, state.nowMs);
  noteSpell(state, { node: node.name, condition: "Ready", sinceMs, untilMs, end: "recovered-unseen" });
}
