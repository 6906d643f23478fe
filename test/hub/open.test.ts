import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { NotWriting } from "../../hub/hub.ts";
import { openHub } from "../../hub/open.ts";
import { openUplink } from "../../log/fleet/open.ts";
import { openLog } from "../../log/open.ts";
import { clusterIdOf } from "../../schemas/fleet/report.ts";
import { policyOf, summaryOf } from "./support.ts";

const soon = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });

function folder() {
  const path = mkdtempSync(join(tmpdir(), "kerf-hub-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

async function hubOn(...sources) {
  const hub = await openHub({ sources, warn() {} });
  onTestFinished(() => hub.close());
  return hub;
}

/** Gives the path of its only segment. */
async function writeLog(path, cluster) {
  const log = await openLog(path, { cluster, warn() {} });
  const writer = { type: "WriterStarted", data: { origin: "import", mode: "observe", version: "test" } };
  await (await log.openWriter()).append([writer, { type: "Tick", data: { behindMs: 0 } }], 1000);
  await log.close();
  return join(
    path,
    readdirSync(path).find((name) => name.endsWith(".ndjson")),
  );
}

test("on a disk, it finds a new cluster, leaves its orders beside its log, and keeps a second hub out", async () => {
  const root = folder();
  const hub = await hubOn(root);
  await soon(() => hub.apply(readFileSync("examples/fleet/policy.yaml", "utf8").replaceAll("\n", "\r\n"), "ann"));
  await writeLog(join(root, "a"), "a");
  const uplink = await openUplink(join(root, "a"));
  const report = { term: "t", limits: [], freezes: [], wanted: 0, permits: [], unpermitted: 0, trials: [] };
  const classes = [{ name: "default", family: "AL2023", images: [] }];
  await soon(async () => {
    await uplink.publish(
      "a",
      JSON.stringify(summaryOf("a", { labels: { env: "staging" }, report: { ...report, classes } })),
    );
    expect(JSON.parse(await uplink.orders(clusterIdOf("a", "a"))).limits).toEqual(["everywhere"]);
  });
  expect([hub.status().clusters.length, hub.logOf("a").location]).toEqual([1, join(root, "a")]);
  expect(await hub.startRollout(readFileSync("examples/fleet/rollout.yaml", "utf8"), "ann")).toMatchObject({
    state: "running",
  });

  const second = await hubOn(root);
  await soon(() => expect(second.status()).toMatchObject({ hub: { role: "standby" }, policy: { by: "ann" } }));
});

test("a damaged log and one in a newer format leave the others in view", async () => {
  const root = folder();
  const [, damaged, newer] = await Promise.all(
    ["sound", "damaged", "newer"].map((name) => writeLog(join(root, name), name)),
  );
  writeFileSync(damaged, readFileSync(damaged, "utf8").replace('"behindMs":0', '"behindMs":1'));
  writeFileSync(newer, readFileSync(newer, "utf8").replaceAll('"v":2,', '"v":99,"x":1,'));
  const hub = await hubOn(root);
  await soon(() =>
    expect(hub.status().clusters).toMatchObject([
      { name: "damaged", freshness: "unreadable", problems: [{ kind: "Unreadable" }] },
      { name: "newer", freshness: "unreadable", problems: [{ kind: "NewerFormat" }] },
      { name: "sound", freshness: "recorded", problems: [] },
    ]),
  );
});

test("exports and dumps are shown, and nothing is written", async () => {
  const root = folder();
  mkdirSync(join(root, "files"));
  const exported = join(root, "files", "old.ndjson");
  cpSync(await writeLog(join(root, "a"), "a"), exported);
  const hub = await hubOn(exported, "examples/idle-cluster.yaml");
  await soon(() => expect(hub.status().clusters).toHaveLength(2));
  const [a, dump] = hub.status().clusters;
  expect([a.name, dump.name, dump.freshness, hub.logOf("idle-cluster").kind]).toEqual([
    "a",
    "idle-cluster",
    "recorded",
    "dump",
  ]);
  expect(Math.min(dump.costPerHour, dump.wastePerHour, dump.utilization.cpu)).toBeGreaterThan(0);
  await expect(hub.apply(policyOf(), "ann")).rejects.toThrow(NotWriting);
  expect(readdirSync(join(root, "files"))).toEqual(["old.ndjson"]);
});

test("given prices are those of the dumps, and not of a log beside them", async () => {
  const root = folder();
  await writeLog(join(root, "a"), "a");
  const overrides = { prices: { "m6i.large": 100_000_000 } };
  const hub = await openHub({ sources: [root, "examples/idle-cluster.yaml"], overrides, warn() {} });
  onTestFinished(() => hub.close());
  await soon(() => expect(hub.status().clusters).toHaveLength(2));
  expect([hub.logOf("a").overrides, hub.logOf("idle-cluster").overrides]).toEqual([undefined, overrides]);
  expect(hub.status().totals.costPerHour).toBeCloseTo(100.51);
});

test("a source that does not exist is refused", async () => {
  await expect(hubOn("no/such/folder")).rejects.toThrow("There is no file or folder no/such/folder");
});
