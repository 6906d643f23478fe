import { isTerminated, type Machine } from "../../../projections/machines.ts";
import { failuresOf, illnessesOf } from "../../../projections/repair.ts";
import type { State } from "../../../projections/state.ts";
import { memo } from "../../../schemas/memo.ts";
import type { BreakerCount } from "../../../schemas/reasons/repair.ts";
import { settingOf } from "../../../schemas/settings.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import { hasStarted, isBlipping, sicknessOf } from "./clock.ts";

/** Floors under the breaker's percentages, so that a small pool or cluster is still repaired. */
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

/** A node that is booting or shutting down is NotReady for a reason of its own. */
export const isInService = (state: State, machine: Machine): boolean =>
  machine.node !== undefined && !isTerminated(machine) && (!machine.claim || hasStarted(state, machine));

export const isExceeded = ({ count, allowed }: BreakerCount): boolean => count > allowed;

/** When many nodes fail together the fault is seldom theirs, and terminating them would only add to the outage. */
export class RepairBreaker {
  readonly #tallies = new Map<string, { failing: string[]; ill: string[]; total: number }>();
  #nodes = 0;
  #repairs: number;

  /** Nodes that Kerf does not manage count too: a partition takes them all alike. */
  constructor(
    private readonly state: State,
    machines: readonly Machine[],
  ) {
    this.#repairs = state.repairs.size;
    for (const machine of machines) {
      if (!isInService(state, machine)) continue;
      this.#nodes++;
      const isFailing = failuresOf(state, machine.node).length > 0;
      const isIll = illnessesOf(state, machine.node).length > 0;
      for (const { scope, name = "" } of scopesOf(machine)) {
        const tally = memo(this.#tallies, `${scope} ${name}`, () => ({ failing: [], ill: [], total: 0 }));
        tally.total++;
        if (isFailing) tally.failing.push(machine.subject.name);
        if (isIll) tally.ill.push(machine.subject.name);
      }
    }
  }

  /** The breaker's counts for a repair of this machine, less the `excused` nodes. Empty where the breaker is off. */
  countsFor(machine: Machine, excused?: ReadonlySet<string>): BreakerCount[] {
    const limits = settingOf(this.state.facts.settings, machine.pool, "repairBreaker");
    if (limits === "off") return [];
    // Nodes that blip for one reason are seldom all failing at the same moment.
    const countsClocks = isBlipping(sicknessOf(this.state, machine));
    const unhealthy = scopesOf(machine).map(({ scope, name = "" }) => {
      const { failing = [], ill = [], total = 0 } = this.#tallies.get(`${scope} ${name}`) ?? {};
      const allowed = Math.max(UNHEALTHY_ALWAYS_ALLOWED, shareOf(total, limits.unhealthyPercent));
      const counted = countsClocks ? ill : failing;
      const { length: count } = excused ? counted.filter((node) => !excused.has(node)) : counted;
      return { scope, name, count, allowed, total };
    });
    const allowed = Math.max(HOURLY_ALWAYS_ALLOWED, shareOf(this.#nodes, limits.hourlyPercent));
    const count = this.#repairs + Number(!this.state.repairs.has(machine.instanceId ?? ""));
    return [...unhealthy, { scope: "hour", count, allowed, total: this.#nodes }];
  }

  /** The count that forbids a repair of this machine. */
  exceededFor(machine: Machine, excused?: ReadonlySet<string>): BreakerCount | undefined {
    return this.countsFor(machine, excused).find(isExceeded);
  }

  countRepair(): void {
    this.#repairs++;
  }
}
