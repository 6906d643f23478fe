import type { Machine } from "../../projections/machines.ts";
import type { Amounts } from "../../schemas/api/common.ts";
import { isFinished, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { amountOf, type Resources } from "../../schemas/values/resources.ts";
import type { Usage } from "../../schemas/waste.ts";

export const amountsOf = (resources: Resources): Amounts => ({
  cpuMillis: amountOf(resources, "cpu"),
  memoryBytes: amountOf(resources, "memory"),
});

export const totalsOf = (usage: Usage) => ({
  costPerHour: usage.costPerHour,
  allocatable: { cpuMillis: Math.round(usage.cpuCapacityCores * 1000), memoryBytes: usage.memoryCapacityBytes },
  requested: { cpuMillis: Math.round(usage.cpuRequestedCores * 1000), memoryBytes: usage.memoryRequestedBytes },
});

const loads = new WeakMap<readonly Pod[], { requested: Amounts; workloads: number }>();

/** Summed again only when the node's pods have changed. */
function loadOn({ pods }: Machine) {
  let load = loads.get(pods);
  if (load) return load;
  loads.set(pods, (load = { requested: { cpuMillis: 0, memoryBytes: 0 }, workloads: 0 }));
  for (const pod of pods) {
    if (isFinished(pod)) continue;
    load.requested.cpuMillis += amountOf(pod.shape.requests, "cpu");
    load.requested.memoryBytes += amountOf(pod.shape.requests, "memory");
    load.workloads += Number(isWorkload(pod));
  }
  return load;
}

export const requestedOn = (machine: Machine): Amounts => loadOn(machine).requested;

const percent = (part: number, whole: number): number => (whole > 0 ? Math.round((100 * part) / whole) : 0);

export function fullnessOf(machine: Machine): { cpu: number; memory: number; pods: number } {
  const { requested, workloads } = loadOn(machine);
  const allocatable = amountsOf(machine.node?.allocatable ?? {});
  return {
    cpu: percent(requested.cpuMillis, allocatable.cpuMillis),
    memory: percent(requested.memoryBytes, allocatable.memoryBytes),
    pods: workloads,
  };
}
