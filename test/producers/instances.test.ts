import { expect, test } from "vitest";
import { CallError } from "../../clients/call-error.ts";
import type { Ec2Client, Ec2Instance } from "../../clients/ec2.ts";
import { pollInstances } from "../../producers/instances.ts";
import type { Instance, InstanceState } from "../../schemas/objects/instance.ts";
import { TAG } from "../../schemas/well-known.ts";
import { brief, virtualContext } from "./virtual-time.ts";

const FACTS = {
  instanceType: "m6i.large",
  zone: "z",
  capacityType: "spot",
  imageId: "ami-1",
  launchedAtMs: 1,
} as const;
const OWNED = { [TAG.cluster]: "c", [TAG.nodePool]: "default", [TAG.nodeClass]: "default" };
const raw = (id: string, state: InstanceState = "running", tags: Record<string, string> = OWNED): Ec2Instance => ({
  ...FACTS,
  id,
  state,
  tags,
});
const known = (id: string): Instance => ({ ...FACTS, id, state: "running", owned: true, nodePool: "default" });

function stage(instances: Ec2Instance[], alreadyKnown: Instance[] = []) {
  const { context, after } = virtualContext();
  const cloud = { instances, awaited: [] as string[], listsFail: false, calls: [] as string[] };
  const ec2: Ec2Client = {
    async instancesTagged(key, value) {
      cloud.calls.push(`list ${context.clock.monotonicMs()}`);
      if (cloud.listsFail) throw new CallError("throttled", "RequestLimitExceeded", "slow down");
      return cloud.instances.filter(({ tags }) => tags[key] === value);
    },
    async instancesById(ids) {
      cloud.calls.push(`look up ${context.clock.monotonicMs()}`);
      return cloud.instances.filter(({ id }) => ids.includes(id));
    },
    terminate: () => Promise.reject(new Error("A producer never writes")),
  };
  void pollInstances(ec2, { cluster: "c", known: alreadyKnown, awaited: () => cloud.awaited }, context);
  return { cloud, events: after, after: async (ms: number) => (await after(ms)).map(brief) };
}

test("lists once a minute, looks nothing up unasked, and emits only what the log lacks", async () => {
  const { cloud, after } = stage([raw("same"), raw("new")], [known("same"), known("gone")]);
  expect(await after(120_000)).toEqual(["InstanceObserved new running", "InstanceUnlisted gone", "WatchSynced"]);
  expect(cloud.calls).toEqual(["list 0", "list 60000", "list 120000"]);
});

test("an awaited instance is never unlisted, each miss is recorded, and so is its return", async () => {
  const { cloud, after } = stage([raw("a")]);
  await after(57_000);
  Object.assign(cloud, { instances: [], awaited: ["a"] });
  expect(await after(4000)).toEqual(["InstanceNotFound a", "InstanceNotFound a"]);
  cloud.instances = [raw("a")];
  expect(await after(4000)).toEqual(["InstanceObserved a running"]);
});

test("a lagging read never takes an instance back, even one that was unlisted", async () => {
  const { cloud, after } = stage([raw("a")]);
  await after(0);
  const read = (state: InstanceState) => {
    cloud.instances = [raw("a", state)];
    return after(60_000);
  };
  expect(await read("shutting-down")).toEqual(["InstanceObserved a shutting-down"]);
  expect(await read("running")).toEqual([]);
  expect(await read("terminated")).toEqual(["InstanceObserved a terminated"]);
  expect(await read("shutting-down")).toEqual([]);
  cloud.instances = [];
  expect(await after(60_000)).toEqual(["InstanceUnlisted a"]);
  expect(await read("running")).toEqual(["InstanceObserved a terminated"]);
});

test("a managed node group's instance is recorded only while awaited", async () => {
  const { cloud, after, events } = stage([raw("a", "running", { [TAG.cluster]: "c" })]);
  expect(await after(0)).toEqual(["WatchSynced"]);
  cloud.awaited = ["a"];
  expect(await events(60_000)).toMatchObject([{ type: "InstanceObserved", data: { id: "a", owned: false } }]);
  cloud.awaited = [];
  expect(await after(60_000)).toEqual(["InstanceUnlisted a"]);
});

test("a failing list is one loss, is retried with back-off, and holds up no look-up", async () => {
  const { cloud, after } = stage([raw("a")]);
  await after(59_000);
  Object.assign(cloud, { listsFail: true, awaited: ["a"], instances: [raw("a", "terminated")] });
  expect(await after(18_000)).toEqual(["WatchLost slow down", "InstanceObserved a terminated"]);
  const listedAtMs = cloud.calls.filter((call) => call.startsWith("list")).map((call) => Number(call.slice(5)));
  expect(listedAtMs).toEqual([0, 60_000, 62_000, 66_000, 71_000, 76_000]);
  cloud.listsFail = false;
  expect(await after(5000)).toEqual(["WatchSynced"]);
});
