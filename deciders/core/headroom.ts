import { demandOn, demandSizeOf } from "../../projections/history.ts";
import type { Machine } from "../../projections/machines.ts";
import { once } from "../../schemas/memo.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { addResources, amountOf, type Resources } from "../../schemas/values/resources.ts";

const requestsOf = (pods: readonly Pod[]): Resources =>
  pods.map(({ shape }) => shape.requests).reduce(addResources, {});

const loadOf = once((pods: readonly Pod[]) => {
  const live = pods.filter((pod) => !isFinished(pod) && !isTerminating(pod));
  const workload = live.filter(isWorkload);
  return { all: requestsOf(live), workload: requestsOf(workload), count: workload.length };
});

/** The demand that a node serves, and how much more it could take. */
export interface Headroom {
  machine: Machine;
  load: number;
  free: number;
}

/** Counts free room in whole pods of these machines' average shape, since a gap that holds no pod is no room. */
export function headroomOf(machines: readonly Machine[]): Headroom[] {
  const loads = machines.map(({ pods }) => loadOf(pods));
  const mix = loads.map(({ workload }) => workload).reduce(addResources, {});
  const count = loads.reduce((sum, load) => sum + load.count, 0);
  return machines.map((machine) => {
    const allocatable = machine.node?.allocatable ?? {};
    if (count === 0) return { machine, load: 0, free: demandSizeOf(allocatable) };
    const podsBy = (name: string) =>
      (count * (amountOf(allocatable, name) - amountOf(loadOf(machine.pods).all, name))) /
      Math.max(amountOf(mix, name), 1);
    const pods = Math.max(Math.floor(Math.min(podsBy("cpu"), podsBy("memory"))), 0);
    return { machine, load: demandOn(machine.pods), free: (pods * demandSizeOf(mix)) / count };
  });
}
