import { expect, test } from "vitest";
import { MemoryLog } from "../../log/memory.ts";
import { FLEET_LOG } from "../../schemas/fleet/records.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { policyOf, Rig } from "./support.ts";

async function governed(limits, clusters = { a: {}, b: {} }) {
  const rig = new Rig();
  const puppets = await rig.join(clusters);
  await rig.hub.apply(policyOf(...limits), "ann");
  await rig.run();
  const want = async (...counts) => {
    counts.forEach((count, index) => (puppets[index].wanted = count));
    await rig.run();
  };
  return { rig, puppets, want, held: () => puppets.map(({ permits }) => permits.length) };
}

test("permits are shared out in turn, up to the limit, and the rest are told why", async () => {
  const { rig, puppets, want, held } = await governed([{ name: "all", nodes: 4 }]);
  await want(9, 9);
  expect(held()).toEqual([2, 2]);
  expect(puppets[0].orders.refusal).toEqual({ limit: "all", cause: "nodes", allowed: 4 });
  expect(rig.hub.status().policy.limits).toMatchObject([{ nodes: { allowed: 4, inUse: 4 }, selected: 2, pending: [] }]);
});

test("every limit that selects a cluster binds it, and a percentage is of their nodes", async () => {
  const limits = [
    { name: "all", nodes: "10%" },
    { name: "prod", selector: "env=prod", nodes: 1 },
  ];
  const { want, held } = await governed(limits, { a: { env: "prod" }, b: { env: "prod" }, c: {}, d: {} });
  await want(9, 9, 9, 0);
  expect(held()).toEqual([1, 0, 3, 0]);
});

test("a cluster that no limit selects needs no permit", async () => {
  const { puppets } = await governed([{ name: "one", selector: "kerf.dev/cluster=a", nodes: 1 }]);
  expect(puppets.map(({ orders }) => orders.limits)).toEqual([["one"], []]);
});

test("a busy cluster cannot keep the only place for ever", async () => {
  const { puppets, want, held } = await governed([{ name: "one", clusters: 1 }]);
  await want(1, 0);
  await want(0, 1);
  await want(5, 1);
  expect([held(), puppets[0].orders.refusal.cause]).toEqual([[1, 0], "turn"]);
  puppets[0].finish();
  await want(5, 1);
  expect(held()).toEqual([0, 1]);
});

test("a cluster whose limit is zero holds up no other", async () => {
  const limits = [
    { name: "none", selector: "kerf.dev/cluster=a", nodes: 0 },
    { name: "one", clusters: 1 },
  ];
  const { want, held } = await governed(limits);
  await want(1, 1);
  await want(1, 2);
  expect(held()).toEqual([0, 3]);
});

test("a request is granted once, however long the orders take to arrive", async () => {
  const { rig, puppets, want } = await governed([{ name: "all", nodes: 5 }]);
  puppets[0].isDeaf = true;
  await want(1);
  await rig.run(MINUTE);
  expect(rig.hub.status().permits).toMatchObject([{ cluster: "a", state: "sent" }]);
});

test("a permit that looks unused counts while its cluster is silent, across a restart, until it is released", async () => {
  const { rig, puppets, want, held } = await governed([{ name: "one", nodes: 1 }]);
  puppets[0].isDeaf = true;
  await want(1, 0);
  puppets[0].isSilent = true;
  await want(1, 1);
  await rig.restart();
  await rig.run(10 * MINUTE);
  expect([held(), rig.problemsOf("a")]).toEqual([
    [0, 0],
    ["Silent", "PermitStuck"],
  ]);
  await rig.hub.releasePermit(rig.hub.status().permits[0].id, "ann");
  await rig.run();
  expect(held()).toEqual([0, 1]);
});

test("a permit that its cluster has let expire is free again", async () => {
  const { rig, puppets, want, held } = await governed([{ name: "one", nodes: 1 }]);
  await want(1, 1);
  puppets[0].states[puppets[0].permits[0]] = "expired";
  await rig.run();
  expect(held()).toEqual([0, 1]);
  expect((await rig.hub.audit({ permits: true })).map(({ message }) => message).join()).toContain("expired unused");
});

test("disruptions that began before the policy count against it", async () => {
  const { puppets, want, held } = await governed([{ name: "two", nodes: 2 }]);
  puppets[0].unpermitted = 1;
  await want(0, 5);
  expect(held()).toEqual([0, 1]);
});

test("nothing is granted while a live cluster under the limit has yet to acknowledge it", async () => {
  const rig = new Rig();
  const [a, b] = await rig.join({ a: {}, b: {} });
  [a.wanted, b.isDeaf] = [1, true];
  await rig.hub.apply(policyOf({ name: "one", nodes: 1 }), "ann");
  await rig.run();
  expect([a.permits, a.orders.refusal.cause, rig.hub.status().policy.limits[0].pending]).toEqual([
    [],
    "unacknowledged",
    ["b"],
  ]);
});

test("forgetting a silent cluster frees its permits, and a live one cannot be forgotten", async () => {
  const { rig, puppets, want, held } = await governed([{ name: "one", nodes: 1 }]);
  await want(1, 1);
  await expect(rig.hub.forgetCluster("a", "ann")).rejects.toThrow("a is live");
  puppets[0].isSilent = true;
  await rig.run(MINUTE);
  await rig.hub.forgetCluster("a", "ann");
  await rig.restart();
  expect([rig.row("a"), held()[1]]).toEqual([undefined, 1]);
});

test("a forgotten cluster that comes back in the middle of a drain counts again, until that ends", async () => {
  const { rig, puppets, want, held } = await governed([{ name: "one", nodes: 1 }]);
  await want(1, 0);
  puppets[0].isSilent = true;
  await rig.run(MINUTE);
  await rig.hub.forgetCluster("a", "ann");
  puppets[0].isSilent = false;
  await rig.run();
  await want(0, 1);
  expect(held()).toEqual([1, 0]);
  puppets[0].finish();
  await rig.run();
  expect(held()).toEqual([0, 1]);
});

test("a hub on another, empty log undoes nothing until somebody writes to it", async () => {
  const { rig, puppets } = await governed([{ name: "one", nodes: 1 }]);
  await rig.restart(new MemoryLog(FLEET_LOG));
  expect([puppets[0].orders.limits, rig.problemsOf("a")]).toEqual([["one"], ["OtherFleet"]]);
  await rig.hub.apply(policyOf({ name: "new", nodes: 1 }), "ann");
  await rig.run();
  expect([puppets[0].orders.limits, rig.problemsOf("a")]).toEqual([["new"], []]);
});

test.each([
  [policyOf({ name: "a", nodes: -1 }), "spec.limits[0].nodes: must be a count"],
  [policyOf({ name: "a", nodes: 1 }, { name: "a", nodes: 2 }), "spec.limits[1].name: is the name of an earlier"],
  [policyOf({ name: "a" }), "spec.limits[0]: must have nodes, clusters or both"],
  [policyOf({ name: "a", node: 1 }), "spec.limits[0].node: is not a known field"],
  [policyOf({ name: "a", nodes: 1, selector: "env in prod" }), "spec.limits[0].selector: must be a label selector"],
  ["kind: NodePool\nspec: {limits: []}", "kind: must be FleetPolicy"],
  ["spec: [", "is not YAML"],
  ["# nothing", "one YAML document, not 0"],
  ["- 1", "The document: must be a mapping"],
  [" ".repeat(300_000), "more than 262144 characters"],
])("an invalid policy is refused whole, and the old one stays (%#)", async (document, message) => {
  const { rig } = await governed([{ name: "old", nodes: 1 }]);
  await expect(rig.hub.apply(document, "bob")).rejects.toThrow(message);
  expect(rig.hub.status().policy).toMatchObject({ by: "ann", limits: [{ name: "old" }] });
});
