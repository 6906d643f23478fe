import { initializedAtMs, isDeleting, isTerminated } from "../../projections/machines.ts";
import type { BudgetReason, NodePool } from "../../schemas/objects/node-pool.ts";
import { isReady } from "../../schemas/objects/node.ts";
import { settingOf } from "../../schemas/settings.ts";
import { countOf } from "../../schemas/values/scalars.ts";
import { keep, wait, type Verdict } from "../../schemas/verdicts.ts";
import type { Pass } from "../pass.ts";
import { windowAt } from "./budget-window.ts";
import { FleetGate } from "./fleet.ts";

interface Usage {
  total: number;
  disrupting: number;
  notReady: number;
}

/** The one gate that voluntary disruptions pass, so that all concerns together stay within a pool's budgets and the fleet's. */
export class BudgetGate {
  readonly #usage = new Map<string | undefined, Usage>();
  readonly #windows = new Map<object, ReturnType<typeof windowAt>>();
  readonly #fleet: FleetGate;

  constructor(private readonly pass: Pass) {
    this.#fleet = new FleetGate(pass);
    for (const machine of pass.machines) {
      if (!machine.node || initializedAtMs(pass.state, machine) === undefined || isTerminated(machine)) continue;
      const usage = this.#usageOf(machine.poolName);
      usage.total++;
      if (machine.removal || isDeleting(machine) || pass.verdictOn(machine.subject)?.verdict === "remove")
        usage.disrupting++;
      else if (!isReady(machine.node)) usage.notReady++;
    }
  }

  /** Takes one node's worth of budget, or gives the verdict that says why there is none. */
  admit(pool: NodePool, reason: BudgetReason, plan?: string): Verdict | undefined {
    const held = this.hold(pool, reason, plan);
    if (held) return held;
    this.#usageOf(pool.name).disrupting++;
    this.#fleet.take(plan);
    return undefined;
  }

  /** Why no disruption may start now. A permit comes last, so that none is asked for that could not be used. */
  hold(pool: NodePool, reason: BudgetReason, plan?: string): Verdict | undefined {
    return this.#fleet.stop(pool, reason) ?? this.#budgetHold(pool, reason) ?? this.#fleet.lack(pool, reason, plan);
  }

  /** How many more disruptions the pool's own budgets would admit. */
  room(pool: NodePool, reason: BudgetReason): number {
    const { disrupting, notReady } = this.#usageOf(pool.name);
    return Math.max(this.allowance(pool, reason) - disrupting - notReady, 0);
  }

  #budgetHold(pool: NodePool, reason: BudgetReason): Verdict | undefined {
    const usage = this.#usageOf(pool.name);
    const spent = this.#active(pool, reason).filter(({ allowed }) => allowed <= usage.disrupting + usage.notReady);
    // Name the one that holds longest: one that the running disruptions cannot free, and of those the last to end.
    const lasting = spent.filter(({ allowed }) => allowed <= usage.notReady);
    const [blocker] =
      lasting.length > 0 ? lasting.sort((a, b) => endOf(b) - endOf(a)) : spent.sort((a, b) => a.allowed - b.allowed);
    if (!blocker) return undefined;
    const { endsAtMs, ...figures } = blocker;
    const hold = { kind: "Budget", pool: pool.name, reason, ...figures, ...usage } as const;
    if (lasting.length === 0) return wait(hold);
    return endsAtMs === undefined ? keep(hold) : wait(hold, endsAtMs);
  }

  /** How many nodes may be under disruption at once. */
  allowance(pool: NodePool, reason: BudgetReason): number {
    return Math.min(...this.#active(pool, reason).map(({ allowed }) => allowed));
  }

  #active(pool: NodePool, reason: BudgetReason) {
    const timezone = settingOf(this.pass.state.facts.settings, pool, "timezone");
    return pool.budgets.flatMap((budget, index) => {
      if (budget.reasons && !budget.reasons.includes(reason)) return [];
      const { active, changesAtMs } = budget.window ? this.#windowOf(budget.window, timezone) : { active: true };
      const allowed = countOf(budget.nodes, this.#usageOf(pool.name).total);
      return active ? [{ budget, index, timezone, allowed, endsAtMs: changesAtMs }] : [];
    });
  }

  #usageOf(pool: string | undefined): Usage {
    const usage = this.#usage.get(pool) ?? { total: 0, disrupting: 0, notReady: 0 };
    this.#usage.set(pool, usage);
    return usage;
  }

  #windowOf(window: Parameters<typeof windowAt>[0], timezone: string): ReturnType<typeof windowAt> {
    const found = this.#windows.get(window) ?? windowAt(window, timezone, this.pass.state.nowMs);
    this.#windows.set(window, found);
    this.pass.reached(found.changesAtMs ?? Infinity);
    return found;
  }
}

const endOf = ({ endsAtMs }: { endsAtMs?: number }): number => endsAtMs ?? Number.MAX_SAFE_INTEGER;
