/** Nodes that fail together say more about what they share than about themselves, however few they are. */
import type { Machine } from "../../../projections/machines.ts";
import { failingSinceMs, overlapOf, placeOf, SAME_MOMENT_MS, type Span } from "../../../projections/repair-spells.ts";
import { failuresOf, illnessesOf, spellsCutShort, spellsSinceRemoval } from "../../../projections/repair.ts";
import type { Node } from "../../../schemas/objects/node.ts";
import type { Outage } from "../../../schemas/reasons/repair.ts";
import { DEFAULT_BREAKER, isStatusCheck, type Illness, type Spell } from "../../../schemas/repair.ts";
import { settingOf } from "../../../schemas/settings.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import type { View } from "../../core/view.ts";
import { isInService } from "./breaker.ts";
import { RECONNECTS_WITHIN_MS, toleratedMs } from "./clock.ts";
import { hasReadyNeighbour, isProbeOver } from "./probe.ts";

/** A lone neighbour that fails this much later than a node, and returns, has only rebooted. */
const WELL_AFTER_MS = 2 * MINUTE;
/** A node that was away for less than this may only have rebooted. */
const REBOOT_MS = 3 * MINUTE;
/** The longest that one node's recovery holds the rest. A straggler is then replaced within a quarter of an hour. */
const HEALING_MS = 10 * MINUTE;
/** Added to the tolerated time of nodes that are lost together. */
const UNEXPLAINED_MS = 10 * MINUTE;
const TURN_MS = 15 * MINUTE;
/** How many of the nodes that never returned from an outage are repaired in the first turn. */
const FIRST_STRAGGLERS = 3;

type Counts = Pick<Outage, "condition" | "others" | "recovered">;

/** The other nodes that failed together with one. */
interface Companions {
  recoveries: Spell[];
  removals: Spell[];
  /** Those that still fail, or were removed. */
  lost: Set<string>;
  /** Of those lost, and those whose return shows that the outage is ending. */
  counts: Counts;
  /** With every recovery. */
  allCounts: Counts;
}

/** A short absence that began at another moment is reason to wait, but no evidence that an outage is over. */
function showsEnd(recovery: Spell, own: Illness): boolean {
  const { togetherMs = 0, laterMs = 0 } = overlapOf(recovery, own) ?? {};
  return Math.abs(laterMs) <= SAME_MOMENT_MS || togetherMs >= REBOOT_MS;
}

/** Once half are back the outage is over, and what still ails the others is their own. */
const isOver = ({ counts, lost }: Companions): boolean => counts.recovered > lost.size;

/** Whether the span's node shares the machine's pool or zone. True if neither is known, since it may. */
const isBeside = ({ poolName, labels }: Machine, { pool, zone }: Span): boolean =>
  (pool ?? zone) === undefined || pool === poolName || zone === labels[LABEL.zone];

/** Until when a node's recovery holds another. The longer they were away together, the more it says. */
function healsUntilMs(spell: Spell, own: Illness, others: number): number {
  const { togetherMs = 0, laterMs = 0 } = overlapOf(spell, own) ?? {};
  const hasRebooted = others === 1 && laterMs > WELL_AFTER_MS;
  return spell.untilMs + (hasRebooted ? RECONNECTS_WITHIN_MS : Math.min(2 * togetherMs, HEALING_MS));
}

/** Whether the condition also fails on a sound node that is cut off. Any other comes from an agent that is in contact. */
const isLossOfContact = (condition: string): boolean => condition === "Ready" || isStatusCheck(condition);

export class Outages {
  readonly #ill: { node: Node; illness: Illness }[];
  readonly #ended: Spell[];
  /** The machines whose repair starts in this pass. */
  readonly #started = new Set<string>();

  /** Nodes of every pool and zone count, Kerf's or not. */
  constructor(private readonly view: View) {
    const { state, machines } = view;
    this.#ended = [...state.spells.values()];
    this.#ill = machines
      .filter((machine) => state.health.has(machine.subject.name) && isInService(state, machine))
      .flatMap(({ node }) => (node ? illnessesOf(state, node).map((illness) => ({ node, illness })) : []));
  }

  /** The outage that holds this machine's repair. */
  holding(machine: Machine): Outage | undefined {
    const { state } = this.view;
    if (settingOf(state.facts.settings, machine.pool, "repairBreaker") === "off") return undefined;
    return failuresOf(state, machine.node)
      .map((illness) => this.#outageOf(machine, illness))
      .find(Boolean);
  }

  /** If the machine still fails after its outage has ended: all nodes left from that outage, and the turn that it waits for. */
  stragglersWith(machine: Machine): { nodes: Set<string>; turn?: Outage } | undefined {
    // Among nodes that blip, a recovery ends nothing.
    for (const own of failuresOf(this.view.state, machine.node).filter((each) => each.relapsedAtMs === undefined)) {
      const companions = this.#companionsOf(machine, own);
      if (!isOver(companions)) continue;
      const { lost, removals, counts } = companions;
      const hadTurn = machine.removal?.reason.kind === "Unhealthy" && machine.removal.startedAtMs >= own.sinceMs;
      const untilMs = hadTurn ? undefined : this.#nextTurnAtMs(removals, FIRST_STRAGGLERS);
      const turn = untilMs === undefined ? undefined : ({ ...counts, because: "turn", untilMs } as const);
      return { nodes: new Set([machine.subject.name, ...lost]), turn };
    }
    return undefined;
  }

  countRepair({ subject }: Machine): void {
    this.#started.add(subject.name);
    this.#ended.push(...spellsCutShort(this.view.state, subject.name));
  }

  #companionsOf(machine: Machine, own: Illness): Companions {
    const { condition } = own;
    // A kubelet with a wrong clock may date its failure from before its Node was made.
    const createdAtMs = machine.node?.createdAtMs ?? 0;
    const overlaps = (span: Span) =>
      span.node !== machine.subject.name && span.untilMs >= createdAtMs && overlapOf(span, own) !== undefined;
    const spells = [...this.#ended, ...this.#aheadOf(machine)].filter(
      (spell) => spell.condition === condition && overlaps(spell),
    );
    const failing = this.#failing(own).filter(overlaps);
    // Two nodes that share neither a place nor a moment are a coincidence. Three are not.
    const isMany = new Set([...spells, ...failing].map(({ node }) => node)).size > 1;
    const isCompanion = (span: Span) =>
      isMany || isBeside(machine, span) || Math.abs(overlapOf(span, own)?.laterMs ?? 0) <= SAME_MOMENT_MS;

    const recoveries = spells.filter((spell) => spell.end !== "removed" && isCompanion(spell));
    const removals = spells.filter((spell) => spell.end === "removed" && isCompanion(spell));
    const lost = new Set([...failing.filter(isCompanion), ...removals].map(({ node }) => node));
    const countsWith = (returns: readonly Spell[]): Counts => {
      const recovered = new Set(returns.map(({ node }) => node).filter((node) => !lost.has(node))).size;
      return { condition, others: lost.size + recovered, recovered };
    };
    const counts = countsWith(recoveries.filter((spell) => showsEnd(spell, own)));
    return { recoveries, removals, lost, counts, allCounts: countsWith(recoveries) };
  }

  #outageOf(machine: Machine, own: Illness): Outage | undefined {
    const { view } = this;
    const { condition } = own;
    const companions = this.#companionsOf(machine, own);
    const { recoveries, removals, lost, counts, allCounts } = companions;

    const healedAtMs = recoveries.reduce((ms, spell) => Math.max(ms, healsUntilMs(spell, own, allCounts.others)), 0);
    if (!view.reached(healedAtMs)) return { ...allCounts, because: "healing", untilMs: healedAtMs };
    if (!isLossOfContact(condition) || lost.size === 0 || isOver(companions)) return undefined;
    if (this.#isAllowedByUser(machine, lost.size + 1)) return undefined;

    const givenUpAtMs = own.sinceMs + toleratedMs(view.state, machine.pool, condition) + UNEXPLAINED_MS;
    if (!view.reached(givenUpAtMs)) return { ...counts, because: "unexplained", untilMs: givenUpAtMs };
    if (removals.length === 0) return undefined;
    const repair = machine.removal?.reason.kind === "Unhealthy" ? machine.removal : undefined;
    // A repair that began in this outage has had its turn.
    const untilMs = repair && repair.startedAtMs >= givenUpAtMs ? undefined : this.#nextTurnAtMs(removals, 1);
    if (untilMs !== undefined) return { ...counts, because: "turn", untilMs };
    if (hasReadyNeighbour(view, machine)) return undefined;
    // One repair in each pool starts all the same, as a probe: it buys the neighbour that its termination waits for.
    const mayGoOn = repair ? isProbeOver(view, machine, repair) : !this.#isProbed(machine, lost);
    return mayGoOn ? undefined : { ...counts, because: "turn" };
  }

  /**
   * When the next repair may start, or undefined if one may now. Each turn repairs one node more than all earlier turns
   * together, so that a dead rack does not wait for hours.
   */
  #nextTurnAtMs(removals: readonly Spell[], atLeast: number): number | undefined {
    const thisTurn = removals.map(({ untilMs }) => untilMs + TURN_MS).filter((endsMs) => !this.view.reached(endsMs));
    const size = Math.max(atLeast, removals.length - thisTurn.length + 1);
    return thisTurn.length >= size ? Math.min(...thisTurn) : undefined;
  }

  #isProbed({ poolName }: Machine, lost: ReadonlySet<string>): boolean {
    return this.view.machines.some(
      ({ subject: { name }, removal, poolName: theirs }) =>
        theirs === poolName &&
        lost.has(name) &&
        (this.#started.has(name) || (removal?.reason.kind === "Unhealthy" && !removal.terminate)),
    );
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
        return { ...placeOf(node), sinceMs: illness.sinceMs, untilMs };
      return illness.healthySinceMs === undefined
        ? { ...placeOf(node), sinceMs: failingSinceMs(illness), untilMs }
        : [];
    });
  }
}
