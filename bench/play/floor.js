// The least that any fleet could cost at one moment: the pods' requests, on fractions of the default pool's machines.
import { resourcesOf, SHAPES } from "../../test/e2e/support/catalog.ts";
import { AGENT_REQUESTS, FAMILIES, MAX_CPUS } from "./manifests.js";

const MI_PER_UNIT = { Ki: 1 / 1024, Mi: 1, Gi: 1024, Ti: 1024 ** 2, "": 1 / 1024 ** 2 };

function amountsOf({ cpu = "0", memory = "0" } = {}) {
  return {
    cpu: parseFloat(cpu) * (cpu.endsWith("m") ? 1 : 1000),
    memory: parseFloat(memory) * MI_PER_UNIT[memory.replace(/^[\d.]+/, "")],
  };
}

/** Gives a function from pods to dollars an hour. */
export function priceFloor() {
  const agent = amountsOf(AGENT_REQUESTS);
  const machines = SHAPES.filter(({ family, cpus }) => FAMILIES.includes(family) && cpus <= MAX_CPUS).map(
    ({ type, dollars }) => {
      const { cpu, memory } = amountsOf(resourcesOf(type).allocatable);
      return { dollars, cpu: cpu - agent.cpu, memory: memory - agent.memory };
    },
  );

  return (pods) => {
    const requests = pods.map((pod) => amountsOf(pod.spec.containers[0].resources?.requests));
    const [cpu, memory] = ["cpu", "memory"].map((name) => requests.reduce((sum, request) => sum + request[name], 0));
    let least = Infinity;
    // With two resources the cheapest mix has at most two types, so trying each pair is exact.
    for (const a of machines) {
      least = Math.min(least, a.dollars * Math.max(cpu / a.cpu, memory / a.memory));
      for (const b of machines) {
        const determinant = a.cpu * b.memory - b.cpu * a.memory;
        const ofA = (cpu * b.memory - memory * b.cpu) / determinant;
        const ofB = (memory * a.cpu - cpu * a.memory) / determinant;
        if (determinant > 0 && ofA >= 0 && ofB >= 0) least = Math.min(least, ofA * a.dollars + ofB * b.dollars);
      }
    }
    return least;
  };
}
