/** Nodes that fail together say more about what they share than about themselves, however few they are. */
import type { Machine } from "../../../projections/machines.ts";
import {
  failingSinceMs,
  failuresOf,
  illnessesOf,
  spellsCutShort,
  spellsSinceRemoval,
} from "../../../projections/repair.ts";
import type { State } from "../../../projections/state.ts";
import { isReady } from "../../../schemas/objects/node.ts";
import type { Outage } from "../../../schemas/reasons/repair.ts";
import { DEFAULT_BREAKER, isStatusCheck, type Illness, type Spell } from "../../../schemas/repair.ts";
import { settingOf } from "../../../schemas/settings.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import type { View } from "../../core/view.ts";
import { isInService } from "./breaker.ts";
import { toleratedMs } from "./clock.ts";

/** How long a kubelet takes to be heard from once it can reach the API server. */
export const RECONNECTS_WITHIN_MS = MINUTE;
/** Heartbeats are not in step, so nodes that are cut off at one moment are seen to fail this far apart. */
const SAME_MOMENT_MS = 30 * SECOND;
/** The longest that one node's recovery holds the rest. A straggler is then replaced within a quarter of an hour. */
const HEALING_MS = 10 * MINUTE;
/** Added to the tolerated time of nodes that are lost together. */
const UNEXPLAINED_MS = 10 * MINUTE;
const TURN_MS = 15 * MINUTE;

/** What kept Kerf from the API server may have kept the kubelets from it too. */
export const reconnectedByMs = ({ facts }: State): number => (facts.nodesListedAtMs ?? 0) + RECONNECTS_WITHIN_MS;

/** A spell that has ended, or one that lasts until now. */
type Span = Pick<Spell, "node" | "sinceMs" | "untilMs"> & Partial<Pick<Spell, "end">>;

/**
 * How long a spell and an illness were together, if that is longer than they began apart. So an outage that spreads
 * slowly counts as one, and a neighbour that blips or reboots while a node lies dead does not.
 */
function sharedMs(spell: Span, illness: Illness): number | undefined {
  for (const ownMs of [illness.sinceMs, failingSinceMs(illness)]) {
    const theirsMs = spell.end === "recovered-unseen" ? Math.max(spell.sinceMs, ownMs) : spell.sinceMs;
    const togetherMs = spell.untilMs - Math.max(theirsMs, ownMs);
    if (togetherMs >= 0 && Math.abs(theirsMs - ownMs) <= Math.max(togetherMs, SAME_MOMENT_MS)) return togetherMs;
  }
  return undefined;
}

/** These fail on a sound node that is cut off. An agent that reports a fault has been heard from. */
const isLossOfContact = (condition: string): boolean => condition === "Ready" || isStatusCheck(condition);

export class Outages {
  readonly #ill: { node: string; illness: Illness }[];
  readonly #ended: Spell[];

  /** Nodes of every pool and zone count, Kerf's or not. */
  constructor(private readonly view: View) {
    const { state, machines } = view;
    this.#ended = [...state.spells.values()];
    this.#ill = machines
      .filter((machine) => state.health.has(machine.subject.name) && isInService(state, machine))
      .flatMap(({ node, subject }) => illnessesOf(state, node).map((illness) => ({ node: subject.name, illness })));
  }

  /** The outage that holds this machine's repair. */
  holding(machine: Machine): Outage | undefined {
    const { state } = this.view;
    if (settingOf(state.facts.settings, machine.pool, "repairBreaker") === "off") return undefined;
    return failuresOf(state, machine.node)
      .map((illness) => this.#outageOf(machine, illness))
      .find(Boolean);
  }

  countRepair({ subject }: Machine): void {
    this.#ended.push(...spellsCutShort(this.view.state, subject.name));
  }

  #outageOf(machine: Machine, own: Illness): Outage | undefined {
    const { view } = this;
    const { condition } = own;
    const isCompanion = (spell: Span) => spell.node !== machine.subject.name && sharedMs(spell, own) !== undefined;
    const ended = [...this.#ended, ...this.#aheadOf(machine)].filter(
      (spell) => spell.condition === condition && isCompanion(spell),
    );
    const recoveries = ended.filter(({ end }) => end !== "removed");
    const removals = ended.filter(({ end }) => end === "removed");
    const lost = new Set([...this.#failing(own).filter(isCompanion), ...removals].map(({ node }) => node));
    const recovered = new Set(recoveries.map(({ node }) => node).filter((node) => !lost.has(node))).size;
    const outage = { condition, others: lost.size + recovered, recovered };

    // The longer they were away together, the more one's return says of the rest.
    const healedAtMs = recoveries.reduce(
      (latestMs, spell) => Math.max(latestMs, spell.untilMs + Math.min(2 * (sharedMs(spell, own) ?? 0), HEALING_MS)),
      0,
    );
    if (!view.reached(healedAtMs)) return { ...outage, because: "healing", untilMs: healedAtMs };
    // Once half are back the outage is over, and what still ails the others is their own.
    if (!isLossOfContact(condition) || lost.size === 0 || recovered > lost.size) return undefined;
    if (this.#isAllowedByUser(machine, lost.size + 1)) return undefined;

    const givenUpAtMs = own.sinceMs + toleratedMs(view.state, machine.pool, condition) + UNEXPLAINED_MS;
    if (!view.reached(givenUpAtMs)) return { ...outage, because: "unexplained", untilMs: givenUpAtMs };
    // A repair that began in this outage has had its turn.
    const hadTurn = machine.removal?.reason.kind === "Unhealthy" && machine.removal.startedAtMs >= givenUpAtMs;
    if (hadTurn || removals.length === 0) return undefined;
    // Each turn takes one more than all before it, so a dead rack does not wait for hours.
    const thisTurn = removals.map(({ untilMs }) => untilMs + TURN_MS).filter((endsAtMs) => !view.reached(endsAtMs));
    if (thisTurn.length > removals.length - thisTurn.length)
      return { ...outage, because: "turn", untilMs: Math.min(...thisTurn) };
    return this.#hasReadyNeighbour(machine) ? undefined : { ...outage, because: "turn" };
  }

  /** Nodes that were already under repair when they failed take the first turns, the oldest repair first. */
  #aheadOf({ removal }: Machine): Spell[] {
    const { state } = this.view;
    const all = state.removals.values();
    return all
      .slice(0, removal ? all.indexOf(removal) : undefined)
      .flatMap(({ node, reason, terminate }) =>
        reason.kind === "Unhealthy" && node !== undefined && !terminate ? spellsSinceRemoval(state, node) : [],
      );
  }

  /** A user who has raised the breaker's share has said that so many nodes may be repaired together. */
  #isAllowedByUser({ pool, poolName }: Machine, nodes: number): boolean {
    const { state, machines } = this.view;
    const limits = settingOf(state.facts.settings, pool, "repairBreaker");
    if (limits === "off" || limits.unhealthyPercent <= DEFAULT_BREAKER.unhealthyPercent) return false;
    return nodes * 100 <= machines.filter((other) => other.poolName === poolName).length * limits.unhealthyPercent;
  }

  /** Beside a node that fails on and off, others that do so count between their failures too. */
  #failing({ condition, relapsedAtMs }: Illness): Span[] {
    const untilMs = this.view.state.nowMs;
    return this.#ill.flatMap(({ node, illness }) => {
      if (illness.condition !== condition) return [];
      if (relapsedAtMs !== undefined && illness.relapsedAtMs !== undefined)
        return { node, sinceMs: illness.sinceMs, untilMs };
      return illness.healthySinceMs === undefined ? { node, sinceMs: failingSinceMs(illness), untilMs } : [];
    });
  }

  /** Without one, nothing shows that a replacement would fare any better. */
  #hasReadyNeighbour({ poolName, labels }: Machine): boolean {
    return this.view.machines.some(
      (other) =>
        other.node !== undefined &&
        isReady(other.node) &&
        (other.poolName === poolName || other.labels[LABEL.zone] === labels[LABEL.zone]),
    );
  }
}
