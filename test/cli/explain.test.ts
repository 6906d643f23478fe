import { expect, test } from "vitest";
import { DUE, EXAMPLE, exampleWith, IDLE, importedHistory, json, KEPT, kerf, pendingPod } from "./support.ts";

test("says what holds an idle node, until when, and what would change that", async () => {
  const { stdout } = await kerf(["explain", IDLE, EXAMPLE]);
  for (const part of [
    "wait (ConsolidateAfter)",
    "due to go at 09:07:20, in 7m20s",
    "CronJob shop/report land here about every 5m, more often than consolidateAfter (10m)",
    "kerf.dev/resets-clock",
    "kerf.dev/empty-after below 5m",
    "$0.096 an hour ($70 a month)",
    "shop/report-29984207-f4g9k",
    "recomputed",
  ])
    expect(stdout).toContain(part);
});

test("blames no CronJob that has stopped coming", async () => {
  expect((await kerf(["explain", IDLE, EXAMPLE, "--at", "+1h"])).stdout).not.toContain("more often");
});

test.each(["default-q5w8z", "i-0a1b2c3d4e5f60013", `node/${IDLE}`])("finds the node as %s", async (name) => {
  expect(await json("explain", name, EXAMPLE)).toEqual(await json("explain", IDLE, EXAMPLE));
});

test("tells a recorded verdict from a recomputed one", async () => {
  const log = await importedHistory();
  expect(await json("explain", KEPT, log)).toMatchObject({
    basis: "recorded",
    recorded: { at: "2027-01-04T09:00:00Z" },
  });
  expect(await json("explain", IDLE, log, "--at", "-10m")).toMatchObject({
    basis: "recomputed",
    verdict: "remove",
    recorded: { verdict: "wait" },
  });
});

test("finds a node, a pod and advice that are gone", async () => {
  const log = await importedHistory();
  const node = await json("explain", DUE, log);
  expect(node).toMatchObject({ gone: true, removedBy: "external", machine: { instanceType: "m6i.xlarge" } });
  const { commandId } = node.history.find((step) => step.commandId);
  expect((await json("explain", commandId, log)).notes).toContain("It was advice, and nothing was carried out.");
  expect((await json("explain", "log-agent-m4d9b", log)).message).toContain(`gone from ${DUE} since 09:30:00`);
  expect((await json("explain", DUE, log, "--at", "-1m")).gone).toBe(false);
});

test("explains a launch, a pod that no pool fits, and a pool", async () => {
  const pods = [pendingPod("big", "6"), pendingPod("huge", "6000"), pendingPod("huge", "6000", "other")];
  const dump = exampleWith((items) => [...items, ...pods]);
  const { launches } = await json("explain", "big", dump);
  const [{ pricePerHour, second, cheaper, nodeClaim }] = launches;
  expect(second.pricePerHour).toBeGreaterThanOrEqual(pricePerHour);
  expect(cheaper.pricePerHour).toBeLessThan(pricePerHour);
  expect((await json("explain", nodeClaim, dump)).launches).toEqual(launches);
  expect((await json("explain", "ml/huge", dump)).nodePools).toMatchObject([
    { name: "default", reason: "InsufficientResource" },
  ]);
  expect(await kerf(["explain", "huge", dump])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("ml/huge and other/huge"),
  });
  expect((await json("explain", "default", dump)).message).toContain("It has 4 nodes");
});
