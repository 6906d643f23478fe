/** How much of a node's price each of its pods accounts for. */
import { listedPrice, offeringOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { isGpuResource } from "../../schemas/gpus.ts";
import { once } from "../../schemas/memo.ts";
import type { Catalog } from "../../schemas/objects/catalog.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { currentSlices, deviceIdOf } from "../../schemas/objects/devices.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { sum } from "./amounts.ts";

const GIB = 2 ** 30;
/** About what a core and a GiB add to an on-demand price, going by the c, m and r families. */
const MICROS = { core: 35_000, gib: 3_500 };

const isAccelerator = (name: string): boolean => isGpuResource(name) || name.startsWith("aws.amazon.com/neuron");
const typesIn = once(({ types }: Catalog) => new Map(types.map((type) => [type.name, type])));

/** The parts of a price that are for CPU, memory and accelerators. The last get what the first two do not explain. */
function partsOf({ facts }: State, machine: Machine) {
  const { capacity = {} } = machine.node ?? {};
  const cpu = (MICROS.core * amountOf(capacity, "cpu")) / 1000;
  const memory = (MICROS.gib * amountOf(capacity, "memory")) / GIB;
  const offering = offeringOf(machine);
  const type = facts.catalog && offering && typesIn(facts.catalog).get(offering.instanceType);
  const isAccelerated =
    (type?.gpu ?? type?.accelerator) !== undefined ||
    Object.entries(capacity).some(([name, amount]) => amount > 0 && isAccelerator(name));
  const listed = offering && isAccelerated ? listedPrice(facts, { ...offering, capacityType: "on-demand" }) : 0;
  const whole = Math.max(listed ?? 0, cpu + memory, 1);
  return { cpu: cpu / whole, memory: memory / whole, accelerators: (whole - cpu - memory) / whole };
}

/** Each pod's share of the devices that drivers publish for the node. Pods with one claim share its devices. */
function claimedShares({ slices, deviceClaims }: State, { subject }: Machine, pods: readonly Pod[]): number[] {
  const published = currentSlices(slices.in(subject.name));
  const claimed = pods.map(({ uid, namespace, shape }) =>
    [
      ...(uid === "" ? [] : deviceClaims.in(uid)),
      ...(shape.deviceClaims?.named ?? []).flatMap((name) => deviceClaims.get(keyOf({ namespace, name })) ?? []),
    ].flatMap(({ allocated = [] }) => allocated.map((device) => deviceIdOf(device, device.name))),
  );
  const all = claimed.flat();
  const count = Math.max(sum(published.map(({ devices }) => devices.length)), new Set(all).size);
  return claimed.map((ids) => sum(ids.map((id) => 1 / count / all.filter((other) => other === id).length)));
}

/** Pods that ask for more than there is share all of it. */
function withinOne(shares: readonly number[]): number[] {
  const whole = Math.max(sum(shares), 1);
  return shares.map((share) => share / whole);
}

/** In the order of the pods, each from 0 to 1. What they leave of 1 is idle. */
export function priceSharesOf(state: State, machine: Machine, pods: readonly Pod[]): number[] {
  const { allocatable = {} } = machine.node ?? {};
  const parts = partsOf(state, machine);
  const sharesOf = (names: readonly string[]) =>
    pods.map(({ shape }) =>
      sum(names.map((name) => amountOf(shape.requests, name) / Math.max(amountOf(allocatable, name), 1))),
    );
  const acceleratorShares = () => {
    const claimed = claimedShares(state, machine, pods);
    return sharesOf(Object.keys(allocatable).filter(isAccelerator)).map((share, at) => share + (claimed[at] ?? 0));
  };
  const [cpu, memory] = [withinOne(sharesOf(["cpu"])), withinOne(sharesOf(["memory"]))];
  const accelerators = parts.accelerators > 0 ? withinOne(acceleratorShares()) : [];
  return pods.map(
    (_, at) =>
      parts.cpu * (cpu[at] ?? 0) + parts.memory * (memory[at] ?? 0) + parts.accelerators * (accelerators[at] ?? 0),
  );
}
