import { expect, test } from "vitest";
import { BUSY, DUE, EXAMPLE, exampleWith, IDLE, json, KEPT, kerf, named, pendingPod, saved } from "./support.ts";

const verdicts = ({ nodes }) => Object.fromEntries(nodes.map((node) => [node.name, `${node.verdict} ${node.reason}`]));

test("plans a dump at its newest timestamp", async () => {
  const plan = await json("plan", EXAMPLE, "--prices", "examples/prices.json");
  expect(plan).toMatchObject({
    at: "2027-01-04T09:00:00Z",
    costPerHour: { before: 0.606, after: 0.414 },
    pricesEstimated: false,
    commands: [{ reason: "Empty", remove: [DUE], launch: [], evictions: 0 }],
    pendingPods: [],
  });
  expect(verdicts(plan)).toEqual({
    [BUSY]: "keep Policy",
    [DUE]: "remove Empty",
    [IDLE]: "wait ConsolidateAfter",
    [KEPT]: "keep DoNotDisrupt",
  });
  expect(plan.nodes[0].until).toBeNull();
  expect(plan.nodes[2]).toMatchObject({
    until: "2027-01-04T09:07:20Z",
    lastPodEventTime: "2027-01-04T08:57:20Z",
    unhealthySince: null,
  });
});

test.each([
  ["+7m19s", "2027-01-04T09:07:19Z", "wait ConsolidateAfter"],
  ["2027-01-04T10:07:20+01:00", "2027-01-04T09:07:20Z", "remove Empty"],
  ["+1d2h", "2027-01-05T11:00:00Z", "remove Empty"],
  ["-2h", "2027-01-04T07:00:00Z", "wait ConsolidateAfter"],
])("lets the clocks run to %s", async (time, at, verdict) => {
  const plan = await json("plan", EXAMPLE, "--at", time);
  expect([plan.at, verdicts(plan)[IDLE]]).toEqual([at, verdict]);
});

test("takes pool defaults from a config file", async () => {
  const plan = await json("plan", EXAMPLE, "--config", saved({ poolDefaults: { emptyAfter: "1m" } }));
  expect(verdicts(plan)[IDLE]).toBe("remove Empty");
});

test("counts a node that was deleted as going, but not as a command", async () => {
  const dump = exampleWith((items) => {
    Object.assign(named(items, BUSY).metadata, { deletionTimestamp: "2027-01-04T08:59:00Z" });
  });
  const plan = await json("plan", dump, "--prices", "examples/prices.json");
  expect(plan.commands.flatMap(({ remove }) => remove)).not.toContain(BUSY);
  expect(verdicts(plan)[BUSY]).toBe("remove Deleted");
  const staying = plan.nodes.filter(({ verdict }) => verdict !== "remove");
  const launched = plan.commands.flatMap(({ launch }) => launch);
  expect(plan.costPerHour.after).toBeCloseTo(
    [...staying, ...launched].reduce((sum, each) => sum + each.pricePerHour, 0),
  );
});

test("gives no cost while a node has no price, and says since when a node is not Ready", async () => {
  const dump = exampleWith((items) => {
    named(items, DUE).metadata.labels["node.kubernetes.io/instance-type"] = "zz9.large";
    named(items, KEPT).status.conditions[0].status = "Unknown";
  });
  const plan = await json("plan", dump);
  expect(verdicts(plan)[KEPT]).toBe("remove Unhealthy");
  expect(plan.costPerHour).toEqual({ before: null, after: 0.288 });
  expect(plan.nodes[3].unhealthySince).toBe("2027-01-04T06:01:00Z");
  expect((await kerf(["plan", dump])).stdout).toContain("No price is known for zz9.large");
});

test("launches for the pods that fit a pool, and lists only the others as pending", async () => {
  const dump = exampleWith((items) => [...items, pendingPod("big", "6"), pendingPod("huge", "6000")]);
  const plan = await json("plan", dump);
  const { launch, remove } = plan.commands.find(({ reason }) => reason === "Provisioning");
  expect([remove, launch]).toMatchObject([[], [{ nodePool: "default", capacityType: "on-demand", pods: ["ml/big"] }]]);
  expect(plan.costPerHour.after).toBeCloseTo(0.414 + launch[0].pricePerHour, 6);
  expect(plan.pendingPods).toMatchObject([{ name: "ml/huge", reason: "NoInstanceType" }]);
  expect(plan.pricesEstimated).toBe(true);
});

test("colours only a terminal, and never passes on a cluster's escapes", async () => {
  const dump = exampleWith((items) => {
    named(items, BUSY).metadata.labels["node.kubernetes.io/instance-type"] = "x\u001b[2J\u009b";
  });
  expect((await kerf(["plan", EXAMPLE], { isTTY: true })).stdout).toContain("\u001b[31mremove");
  for (const options of [{}, { isTTY: true, env: { NO_COLOR: "1" } }]) {
    for (const output of ["text", "json"]) {
      const { stdout } = await kerf(["plan", dump, "-o", output], options);
      expect(stdout).toContain("x\\u001b[2J\\u009b");
      expect(stdout).not.toContain("\u001b");
    }
  }
});
