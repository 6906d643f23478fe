/** How recent failures ended. That tells an outage that is healing from a few dead nodes. */
import type { Condition } from "../schemas/objects/common.ts";
import type { Node } from "../schemas/objects/node.ts";
import type { Illness, Spell } from "../schemas/repair.ts";
import { HOUR, MINUTE, SECOND } from "../schemas/values/time.ts";
import { LABEL } from "../schemas/well-known.ts";
import type { MutableState } from "./state.ts";

/** A node that turns Ready this soon after its creation has only booted. */
const BOOTS_WITHIN_MS = 5 * MINUTE;
/** Heartbeats are not in step, so nodes that are cut off at one moment are seen to fail this far apart. */
export const SAME_MOMENT_MS = 30 * SECOND;

/** A spell that has ended, or one that lasts until now. */
export type Span = Omit<Spell, "condition" | "end"> & Partial<Pick<Spell, "end">>;

/** When the latest unbroken spell of failure began. */
export const failingSinceMs = ({ sinceMs, relapsedAtMs }: Illness): number => relapsedAtMs ?? sinceMs;

export function placeOf({ name, labels }: Node): Pick<Spell, "node" | "pool" | "zone"> {
  const { [LABEL.nodePool]: pool, [LABEL.zone]: zone } = labels;
  return { node: name, ...(pool !== undefined && { pool }), ...(zone !== undefined && { zone }) };
}

/**
 * How long a spell and an illness were together, and how much later the spell began, if the first is the longer. So an
 * outage that spreads slowly counts as one, and a neighbour that blips while a node lies dead does not.
 */
export function overlapOf(spell: Span, illness: Illness): { togetherMs: number; laterMs: number } | undefined {
  for (const ownMs of [illness.sinceMs, failingSinceMs(illness)]) {
    const theirsMs = spell.end === "recovered-unseen" ? Math.max(spell.sinceMs, ownMs) : spell.sinceMs;
    const togetherMs = spell.untilMs - Math.max(theirsMs, ownMs);
    const laterMs = theirsMs - ownMs;
    if (togetherMs >= 0 && Math.abs(laterMs) <= Math.max(togetherMs, SAME_MOMENT_MS)) return { togetherMs, laterMs };
  }
  return undefined;
}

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
  noteSpell(state, { ...placeOf(node), condition: "Ready", sinceMs, untilMs, end: "recovered-unseen" });
}

/**
 * A spell is kept for an hour, and then while a node that failed with it is ill. A later spell must be ever longer to
 * count as that, so a node that blips beside a dead one adds none.
 */
export function forgetSpells({ spells, health, nowMs }: MutableState): void {
  const bearsOn = (spell: Spell) => (illness: Illness) =>
    illness.condition === spell.condition && overlapOf(spell, illness) !== undefined;
  spells.deleteWhere(
    (spell) =>
      spell.untilMs + HOUR <= nowMs &&
      !health.values().some(({ node, illnesses }) => node !== spell.node && illnesses.some(bearsOn(spell))),
  );
}
