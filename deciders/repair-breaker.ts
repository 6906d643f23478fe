import { isTerminated, type Machine } from "../projections/machines.ts";
import { failuresOf } from "../projections/repair.ts";
import type { State } from "../projections/state.ts";
import type { BreakerCount } from "../schemas/reasons/repair.ts";
import { settingOf } from "../schemas/settings.ts";
import { LABEL } from "../schemas/well-known.ts";
import { hasStarted } from "./repair-clock.ts";

/** So that a small pool or cluster is still repaired. */
const UNHEALTHY_ALWAYS_ALLOWED = 2;
const HOURLY_ALWAYS_ALLOWED = 3;

const shareOf = (total: number, percent: number): number => Math.floor((total * percent) / 100);

const scopesOf = ({ poolName, labels, instance }: Machine) =>
  (
    [
      { scope: "pool", name: poolName },
      { scope: "zone", name: labels[LABEL.zone] ?? instance?.zone },
    ] as const
  ).filter(({ name }) => name !== undefined);

export const isExceeded = ({ count, allowed }: BreakerCount): boolean => count > allowed;

/** When many nodes fail together the fault is seldom theirs, and terminating them would only add to the outage. */
export class RepairBreaker {
  readonly #tallies = new Map<string, { count: number; total: number }>();
  #nodes = 0;
  #repairs: number;

  /** Nodes that Kerf does not manage count too: a partition takes them all alike. */
  constructor(
    private readonly state: State,
    machines: readonly Machine[],
  ) {
    this.#repairs = state.repairs.size;
    for (const machine of machines) {
      if (!machine.node || isTerminated(machine) || (machine.claim && !hasStarted(state, machine))) continue;
      this.#nodes++;
      const isFailing = failuresOf(state, machine.node).length > 0;
      for (const { scope, name = "" } of scopesOf(machine)) {
        const { count = 0, total = 0 } = this.#tallies.get(`${scope} ${name}`) ?? {};
        this.#tallies.set(`${scope} ${name}`, { count: count + Number(isFailing), total: total + 1 });
      }
    }
  }

  /** Everything that it weighs for a repair of this machine. Nothing where it is switched off. */
  countsFor(machine: Machine): BreakerCount[] {
    const limits = settingOf(this.state.facts.settings, machine.pool, "repairBreaker");
    if (limits === "off") return [];
    const unhealthy = scopesOf(machine).map(({ scope, name = "" }) => {
      const { count = 0, total = 0 } = this.#tallies.get(`${scope} ${name}`) ?? {};
      const allowed = Math.max(UNHEALTHY_ALWAYS_ALLOWED, shareOf(total, limits.unhealthyPercent));
      return { scope, name, count, allowed, total };
    });
    const allowed = Math.max(HOURLY_ALWAYS_ALLOWED, shareOf(this.#nodes, limits.hourlyPercent));
    const count = this.#repairs + Number(!this.state.repairs.has(machine.instanceId ?? ""));
    return [...unhealthy, { scope: "hour", count, allowed, total: this.#nodes }];
  }

  /** Counts one more repair, or gives the count that forbids it. */
  admit(machine: Machine): BreakerCount | undefined {
    const exceeded = this.countsFor(machine).find(isExceeded);
    if (!exceeded) this.#repairs++;
    return exceeded;
  }
}
