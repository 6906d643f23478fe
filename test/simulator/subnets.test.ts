import { expect, test } from "vitest";
import { MINUTE } from "../../schemas/values/time.ts";
import { stage } from "../../simulator/simulate.ts";
import { CLASS, pool, scenarioOf, web } from "./support.ts";

const [A, B] = ["us-east-1a", "us-east-1b"];

/** Eight nodes at once, in subnets of these zones and sizes. `later` resizes some after Kerf has counted them. */
async function burst(subnets, later = {}) {
  const made = pool();
  made.spec.template.spec.requirements.push({
    key: "node.kubernetes.io/instance-type",
    operator: "In",
    values: ["m6i.large"],
  });
  const scenario = scenarioOf({ duration: "5m" }, made);
  const codes = [];
  const onRecord = ({ type, data }) => void (type === "Outcome" && data.code && codes.push(data.code));
  const { world, checker } = await stage({ scenario, seed: 1, onRecord });
  const size = (all) =>
    Object.entries(all).forEach(([id, [zone, addresses]]) => world.placeSubnet(id, zone, addresses));
  const wait = (ms) => world.time.run({ untilMs: world.time.nowMs + ms });
  size(subnets);
  world.apply({ ...CLASS, spec: { ...CLASS.spec, subnetSelectorTerms: Object.keys(subnets).map((id) => ({ id })) } });
  await wait(MINUTE / 4);
  size(later);
  world.apply(web(8, { cpu: "1500m" }));
  await wait(MINUTE / 2);
  expect(checker.breach).toBeUndefined();
  const nodes = Object.keys(subnets).map((id) => world.instances().filter(({ subnetId }) => subnetId === id).length);
  return { nodes, refusals: codes.filter((code) => code.includes("Addresses")).length };
}

test.each([
  [{ one: [A, 250], two: [A, 250] }, [4, 4]],
  [{ one: [A, 250], two: [A, 134] }, [6, 2]],
  [{ one: [A, 20], two: [A, 4000] }, [0, 8]],
])("a burst goes where most addresses are left: %j", async (subnets, nodes) => {
  expect(await burst(subnets)).toEqual({ nodes, refusals: 0 });
});

test.each([
  ["its zone's other subnet", A],
  ["another zone", B],
])("when others have filled a subnet, its launches go at once to %s", async (_, zone) => {
  const { nodes, refusals } = await burst({ one: [A, 4000], two: [zone, 500] }, { one: [A, 0] });
  expect(nodes).toEqual([0, 8]);
  expect(refusals).toBeGreaterThan(0);
  expect(refusals).toBeLessThanOrEqual(8);
});
