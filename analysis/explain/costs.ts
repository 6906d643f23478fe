import { paidFor } from "../../projections/bill/index.ts";
import { offeringOf, priceOf } from "../../projections/cost.ts";
import { isBilled, type Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import type { AccountedNode } from "../../schemas/accounts.ts";
import { memo } from "../../schemas/memo.ts";
import { isFinished, type Pod } from "../../schemas/objects/pod.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import { rateOf } from "../../schemas/waste.ts";
import { sum } from "../waste/amounts.ts";
import { priceSharesOf } from "../waste/price-shares.ts";

export const machineUnder = ({ machineList }: State, { status: { nodeName } }: Pod): Machine | undefined =>
  nodeName === undefined ? undefined : machineList.of({ kind: "Node", name: nodeName });

/** A machine's part of the bill. Undefined where its price is not known. */
export function billedFor(state: State, machine: Machine): number | undefined {
  if (!isBilled(machine)) return 0;
  return priceOf(state, machine) === undefined ? undefined : paidFor(state, machine);
}

/** Makes a function that gives a pod's part of the bill. It gives none for a pod that takes no room, or has no price. */
export function podCostsIn(state: State): (pod: Pod) => number | undefined {
  const known = new Map<Machine, Map<Pod, number>>();
  function costsOn(machine: Machine): Map<Pod, number> {
    const micros = billedFor(state, machine);
    const pods = micros === undefined ? [] : machine.pods.filter((pod) => !isFinished(pod));
    const shares = priceSharesOf(state, machine, pods);
    return new Map(pods.map((pod, at) => [pod, (micros ?? 0) * (shares[at] ?? 0)]));
  }
  return (pod) => {
    const machine = machineUnder(state, pod);
    return machine && memo(known, machine, () => costsOn(machine)).get(pod);
  };
}

/** What is not known is left out. */
export function totalOf(amounts: readonly (number | undefined)[]) {
  const { perHour, perMonth } = rateOf(Math.round(sum(amounts.map((micros) => micros ?? 0))));
  return { costPerHour: perHour, costPerMonth: perMonth };
}

export const perHourOf = (micros: number | undefined): number | undefined =>
  micros === undefined ? undefined : totalOf([micros]).costPerHour;

export function accountedNode(
  machine: Machine,
  verdict: Verdict | undefined,
  own: Pick<AccountedNode, "pods" | "costPerHour">,
): AccountedNode {
  const { instanceType, zone, capacityType } = offeringOf(machine) ?? {};
  return {
    name: machine.subject.name,
    nodePool: machine.poolName,
    instanceType,
    zone: zone || undefined,
    capacityType,
    ...own,
    verdict: verdict?.verdict,
    reason: verdict?.reason.kind,
  };
}
