import type { Machine } from "../../projections/machines.ts";
import type { Amounts } from "../../schemas/api/common.ts";
import { isFinished, isWorkload } from "../../schemas/objects/pod.ts";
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

export function requestedOn({ pods }: Machine): Amounts {
  const sum = { cpuMillis: 0, memoryBytes: 0 };
  for (const pod of pods) {
    if (isFinished(pod)) continue;
    sum.cpuMillis += amountOf(pod.shape.requests, "cpu");
    sum.memoryBytes += amountOf(pod.shape.requests, "memory");
  }
  return sum;
}

const percent = (part: number, whole: number): number => (whole > 0 ? Math.round((100 * part) / whole) : 0);

export function fullnessOf(machine: Machine): { cpu: number; memory: number; pods: number } {
  const [requested, allocatable] = [requestedOn(machine), amountsOf(machine.node?.allocatable ?? {})];
  return {
    cpu: percent(requested.cpuMillis, allocatable.cpuMillis),
    memory: percent(requested.memoryBytes, allocatable.memoryBytes),
    pods: machine.pods.filter((pod) => isWorkload(pod) && !isFinished(pod)).length,
  };
}
