import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { BUSY, DUE, EXAMPLE, IDLE, importedHistory, json, kerf, saved, scratch } from "./support.ts";

const exported = async (log, ...flags) => (await kerf(["log", log, "-o", "json", ...flags])).stdout;
const records = async (log, ...flags) =>
  (await exported(log, ...flags))
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test("an import plans as its dump does, and a second one adds no change", async () => {
  const log = scratch("log");
  const first = await kerf(["import", EXAMPLE, "--log", log, "-o", "json"], { env: { CLUSTER_NAME: "shop" } });
  expect(JSON.parse(first.stdout).cluster).toBe("shop");
  expect(await json("import", EXAMPLE, "--log", log)).toMatchObject({ cluster: "shop", changes: 0 });
  expect((await records(log)).slice(-2).map(({ type }) => type)).toEqual(["WriterStarted", "Tick"]);
  expect(await json("plan", log)).toEqual(await json("plan", EXAMPLE));
});

test("an older or a bad dump leaves the log as it was", async () => {
  const log = await importedHistory();
  const before = await exported(log);
  expect(await kerf(["import", EXAMPLE, "--log", log])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("time never runs backwards"),
  });
  const bad = saved('{"kind": "List", "items": [');
  expect((await kerf(["import", bad, "--log", log])).status).toBe(2);
  expect(await exported(log)).toBe(before);
  const fresh = scratch("log");
  expect([(await kerf(["import", bad, "--log", fresh])).status, existsSync(fresh)]).toEqual([2, false]);
});

test("plans a log at any time within or after it, under other prices too", async () => {
  const log = await importedHistory();
  expect((await json("plan", log)).commands).toMatchObject([{ remove: [IDLE] }]);
  expect(await json("plan", log, "--at", "-25m")).toMatchObject({
    at: "2027-01-04T09:05:00Z",
    commands: [{ remove: [DUE] }],
  });
  const prices = saved({ "m6i.large": 1, "m6i.xlarge": 2, "r6i.large": 4 });
  expect((await json("plan", log, "--prices", prices)).costPerHour).toEqual({ before: 7, after: 6 });
  expect((await kerf(["plan", log, "--at", "-1h"])).stderr).toContain("begins, at 2027-01-04T09:00:00Z");
  expect((await kerf(["plan", log, EXAMPLE])).status).toBe(2);
});

test("filters records by time, type and node", async () => {
  const log = await importedHistory();
  const types = async (...flags) => (await records(log, ...flags)).map(({ type }) => type);
  expect(await types("--since", "-1m", "--type", "tick,NodeRemoved", "--type", "Decision")).toEqual([
    "NodeRemoved",
    "Tick",
    "Decision",
  ]);
  expect(await types("--until", "-1m", "--type", "Tick", "--follow")).toEqual(["Tick"]);
  expect(await types("--node", DUE)).toEqual([
    ...["NodeClaimObserved", "NodeAdded", "PodAdded", "Decision"],
    ...["PodRemoved", "NodeRemoved", "ObjectRemoved", "Decision"],
  ]);
  const { stdout } = await kerf(["log", log, "--node", "default-b9d4m"]);
  expect(stdout).toContain(`Disrupt ${DUE} (Empty)`);
  expect(stdout).not.toContain(BUSY);
  expect((await kerf(["log", log])).stdout).not.toContain("KeyframeChunk");
  expect((await kerf(["log", log, "--type", "KeyframeChunk"])).stdout).toContain("nodes, 4 rows");
  expect(await kerf(["log", log, "--type", "Pods"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("PodBound"),
  });
});

test("what log prints as JSON replays, until a byte of it is changed", async () => {
  const log = await importedHistory();
  const report = await json("replay", log);
  expect(report).toMatchObject({ ok: true, ticks: 2, decisions: 2, keyframes: 1, damage: null });
  expect(report.head.hash).toBe((await records(log)).at(-1).hash);
  const text = await exported(log);
  expect(await json("replay", saved(text))).toEqual(report);

  const altered = saved(text.replace('"consolidateAfter":600000', '"consolidateAfter":900000'));
  expect(await kerf(["replay", altered])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("chain is broken"),
  });
  expect(await kerf(["plan", altered])).toMatchObject({ status: 1, stderr: expect.stringContaining("damaged") });
});

test("what-if counts no cost for the time that a record from the future seems to span", async () => {
  const { stdout } = await kerf(["what-if", "test/golden/v1-clock.ndjson.gz", "--set", "consolidateAfter=1m"]);
  expect(stdout).toContain("(1m49s)");
  expect(stdout).toContain("costs the same as what was recorded");
});
