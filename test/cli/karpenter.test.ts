import { expect, test } from "vitest";
import { DUE, EXAMPLE, exampleWith, json, kerf, named, scratch } from "./support.ts";

const CLAIM = "default-b9d4m";
const said = (kind, name, reason, message, at, component = "karpenter") => ({
  apiVersion: "v1",
  kind: "Event",
  metadata: { name: `${name}.${reason}`, namespace: "default" },
  involvedObject: { kind, name },
  source: { component },
  lastTimestamp: `2027-01-04T${at}Z`,
  ...{ reason, message },
});
const BLOCKED = [
  said("Node", DUE, "DisruptionBlocked", "Node is nominated for a pending pod", "08:58:00"),
  said("NodeClaim", CLAIM, "DisruptionBlocked", "NodeClaim is nominated for a pending pod", "08:58:00"),
  said("Node", DUE, "NodeReady", "It is ready", "08:59:00", "kubelet"),
];

test("a dump's Events show what Karpenter said beside Kerf's verdict", async () => {
  const dump = exampleWith((items) => [...items, ...BLOCKED]);
  const { karpenter, verdict } = await json("explain", DUE, dump);
  expect(verdict).toBe("remove");
  expect(karpenter.steps.filter(({ source }) => source === "Event")).toEqual([
    {
      seq: null,
      at: "2027-01-04T08:58:00Z",
      source: "Event",
      summary: "DisruptionBlocked: Node is nominated for a pending pod",
    },
  ]);
  expect((await kerf(["explain", DUE, dump])).stdout).toMatch(
    /Karpenter beside Kerf\n {2}Karpenter {2}It has .*\n {2}Kerf +Its verdict is remove \(Empty\)/,
  );
});

test("a history records each Event once, and says that Karpenter removed a node after Kerf would have", async () => {
  const log = scratch("log");
  const importAt = (at, change) => json("import", exampleWith(change), "--log", log, "--at", `2027-01-04T${at}Z`);
  await importAt("09:00:00", (items) => [...items, ...BLOCKED]);
  await importAt("09:20:00", (items) => {
    const { metadata, status } = named(items, CLAIM);
    metadata.deletionTimestamp = "2027-01-04T09:19:00Z";
    status.conditions.push({
      type: "DisruptionReason",
      status: "True",
      reason: "Empty",
      lastTransitionTime: "2027-01-04T09:19:00Z",
    });
    return [...items, ...BLOCKED, said("Node", DUE, "DisruptionTerminating", "Disrupting Node: Empty", "09:19:00")];
  });
  await importAt("09:30:00", (items) =>
    items.filter(({ metadata, spec }) => ![DUE, CLAIM].includes(metadata.name) && spec?.nodeName !== DUE),
  );

  const { stdout } = await kerf(["log", log, "--type", "KarpenterEventObserved", "--node", DUE]);
  expect(stdout.match(/Disruption\w+/g)).toEqual(["DisruptionBlocked", "DisruptionBlocked", "DisruptionTerminating"]);
  const { message, removedBy, karpenter } = await json("explain", DUE, log);
  expect(removedBy).toBe("external");
  expect(message).toContain("Karpenter removed it as Empty.");
  expect(karpenter.kerfWouldHave).toMatch(
    /^Its last verdict, from 09:00:00, 19m before the deletion, was remove \(Empty\)/,
  );
  expect((await json("explain", "default", EXAMPLE)).karpenter).toBeNull();
});
