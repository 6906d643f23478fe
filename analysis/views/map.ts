/** The nodes of a cluster, by pool and zone. */
import { paidFor } from "../../projections/bill/index.ts";
import { hasEstimatedPrice, offeringOf, priceOf } from "../../projections/cost.ts";
import { initializedAtMs, isBilled, isDeleting, type Machine } from "../../projections/machines.ts";
import { unhealthySinceMs } from "../../projections/repair.ts";
import type { State } from "../../projections/state.ts";
import type { NodeMark, NodeTile, PoolView } from "../../schemas/api/cluster.ts";
import { isReady } from "../../schemas/objects/node.ts";
import { describeVerdict } from "../../schemas/reasons/wording.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { groupBy } from "../groups.ts";
import { optionalDollars } from "../money.ts";
import { heldBy, verdictOn } from "./blockers.ts";
import { fullnessOf } from "./fullness.ts";
import type { Marker } from "./marks.ts";

function phaseOf(state: State, machine: Machine): NodeTile["phase"] {
  const { node, claim, removal } = machine;
  if (removal || isDeleting(machine)) return "leaving";
  if (!node || (claim && initializedAtMs(state, machine) === undefined)) return "launching";
  return isReady(node) && unhealthySinceMs(state, node) === undefined ? "ready" : "sick";
}

function tileOf(state: State, machine: Machine, marks: NodeMark[]): NodeTile {
  const offering = offeringOf(machine);
  const { verdict = "keep", reason, untilMs = 0 } = verdictOn(state, machine.subject) ?? {};
  return {
    name: machine.subject.name,
    phase: phaseOf(state, machine),
    instanceType: offering?.instanceType,
    spot: offering?.capacityType === "spot" || undefined,
    pricePerHour: optionalDollars(priceOf(state, machine)),
    priceEstimated: hasEstimatedPrice(state, machine) || undefined,
    ...fullnessOf(machine),
    verdict,
    reason: reason?.kind ?? "NotEvaluated",
    // A verdict is not logged again when only its time moves, so one that has passed says nothing.
    until: untilMs > state.nowMs ? formatTime(untilMs) : undefined,
    heldBy: heldBy(state, machine),
    marks: marks.length > 0 ? marks : undefined,
  };
}

const byName = (a: { name: string }, b: { name: string }): number => a.name.localeCompare(b.name, "en");

export function poolsOf(state: State, machines: readonly Machine[], marksOn: Marker): PoolView[] {
  const byPool = groupBy(machines, ({ poolName }) => poolName ?? "");
  const names = new Set([...state.pools.values().map(({ name }) => name), ...byPool.keys()]);
  return Array.from(names, (name) => {
    const own: readonly Machine[] = byPool.get(name) ?? [];
    const verdict = verdictOn(state, { kind: "NodePool", name });
    const zones = groupBy(own, (machine) => offeringOf(machine)?.zone ?? "");
    return {
      name,
      nodes: own.length,
      costPerHour: toDollars(
        Math.round(own.filter(isBilled).reduce((sum, machine) => sum + paidFor(state, machine), 0)),
      ),
      problem: verdict && describeVerdict(verdict, state.nowMs),
      zones: Array.from(zones, ([zone, inZone]) => ({
        name: zone,
        nodes: inZone.map((machine) => tileOf(state, machine, marksOn(machine))),
      })).sort(byName),
    };
  }).sort((a, b) => b.costPerHour - a.costPerHour || byName(a, b));
}
