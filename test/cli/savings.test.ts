import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Savings, savingsOf } from "../../library/index.ts";
import { POOL_STAMP } from "../../schemas/digests.ts";
import { dumpOf, host, hosting, MINUTES, onDemand, prices, repacking } from "../analysis/advice-support.ts";
import { buffer, podTemplate } from "../support/buffers.ts";
import { claim, finishedAt, iso, merge, NINE, node, pdb, pod } from "../support/manifests.ts";
import { json, kerf, saved, scratch } from "./support.ts";

const after = (minutes) => NINE + minutes * MINUTES;
const savings = async (source, ...flags) => Savings.parse(await json("savings", source, ...prices(), ...flags));
const ofDump = (...objects) => savings(dumpOf(objects));
const PROTECTED = { annotations: { "karpenter.sh/do-not-disrupt": "true" } };
/** Enough for a cluster to be repacked on paper. */
const manyEmpty = Array.from({ length: 150 }, (_, at) => host(`n${at}`));

async function history(dumps) {
  const log = scratch("log");
  for (const [minutes, objects] of Object.entries(dumps))
    await json("import", dumpOf(objects), "--log", log, "--at", iso(after(Number(minutes))), ...prices());
  return log;
}

/** Has a shell read a printed command, and does to the objects what kubectl would. */
function edited(objects, edit) {
  const printed = execFileSync("sh", ["-c", `kubectl() { printf '%s\\0' "$@"; echo; }\n${edit}`], { encoding: "utf8" });
  for (const line of printed.trimEnd().split("\n")) {
    const [verb, ...words] = line.split("\0").slice(0, -1);
    const last = words.at(-1);
    const patch = verb === "patch" ? JSON.parse(last) : { metadata: { annotations: { [last.slice(0, -1)]: null } } };
    objects = objects.flat(Infinity).map((each) => {
      if (words.includes(`${each.kind.toLowerCase()}/${each.metadata.name}`)) return merge(each, patch);
      const [owner] = each.metadata.ownerReferences ?? [];
      return words.includes(`${owner?.kind.toLowerCase()}/${owner?.name}`) ? merge(each, patch.spec.template) : each;
    });
  }
  return objects;
}

test("a dump's rate is the settled one, and each fix saves what it says once it is made", async () => {
  const full = (name, options = {}) => hosting(name, { cpu: "500m", ...options });
  const objects = [
    onDemand({ consolidateAfter: "1m" }),
    host("empty"),
    full("a"),
    full("b"),
    full("it's", { owner: "StatefulSet", ...PROTECTED }),
    full("d", PROTECTED),
  ];
  const { today, withKerf, savingPerMonth, fixes, summary, trust } = await ofDump(objects);
  expect([today.perMonth, withKerf.perMonth, savingPerMonth, withKerf.evictions]).toEqual([365, 292, 73, 0]);
  expect([summary, trust.level]).toEqual([expect.stringContaining("would save $73 a month (20%)"), "rough"]);
  expect(fixes).toMatchObject([
    { title: "Let NodePool default repack nodes that are in use", savingPerMonth: 146 },
    { title: expect.stringMatching(/^Take do-not-disrupt off/), savingPerMonth: 73 },
  ]);
  const again = await ofDump(edited(objects, fixes[0].edit));
  expect([again.withKerf.perMonth, again.withKerf.evictions, again.fixes]).toMatchObject([
    146,
    2,
    [{ savingPerMonth: 73 }],
  ]);
});

test.each([
  ["a pod's protection", [hosting("it's", { owner: "StatefulSet", ...PROTECTED })], /off StatefulSet default\/it's/],
  ["a PDB", [hosting("a"), pdb("a", 0, { status: { expectedPods: 1 } })], /PodDisruptionBudget default\/a allow/],
  ["a budget of zero", [hosting("a"), repacking({ budgets: [{ nodes: "0" }] })], /budget of zero/],
  ["a pause", [hosting("a"), repacking({ annotations: { "kerf.dev/pause": "all" } })], /End the pause/],
])("the command that lifts %s does so", async (_, held, title) => {
  const stays = [host("b"), pod("bare", { on: "b" }, { metadata: { ownerReferences: null } })];
  const objects = [held.flat().some(({ kind }) => kind === "NodePool") ? [] : repacking(), held, stays];
  const { summary, fixes } = await ofDump(objects);
  expect(summary).toBe("Switching to Kerf would save nothing: $146 a month either way.");
  expect(fixes).toMatchObject([{ title: expect.stringMatching(title), savingPerMonth: 73 }]);
  expect((await ofDump(edited(objects, fixes[0].edit))).savingPerMonth).toBe(73);
});

test("says that Kerf costs more where it runs a pod that waits today", async () => {
  const { savingPerMonth, summary } = await ofDump(
    onDemand(),
    hosting("a"),
    pod("big", { cpu: "1700m" }),
    pod("x", { on: "a", cpu: "1" }),
  );
  expect(savingPerMonth).toBe(-73);
  expect(summary).toMatch(/cost \$73 a month more.* run 1 pod that waits for a node today/);
});

test("a CronJob that only its pods show keeps the node that it needs", async () => {
  const run = (minutes) =>
    pod(
      `run-${minutes}`,
      { on: "b", cpu: "1500m", owner: "Job", app: `tick-${after(minutes) / MINUTES}`, atMs: after(minutes) },
      finishedAt(after(minutes + 1)),
    );
  const { savingPerMonth, trust } = await ofDump(onDemand(), hosting("a", { cpu: "1" }), host("b"), run(-10), run(-5));
  expect([savingPerMonth, trust.reasons[0]]).toEqual([0, expect.stringContaining("1 CronJob firing")]);
});

test.each([
  [undefined, ["Keep the short-lived pods of CronJob default/tick from holding nodes"]],
  [{ "kerf.dev/resets-clock": "false" }, []],
])("a CronJob's edit is listed until its newest pod has it: %j", async (annotations, titles) => {
  const run = (minutes, options = {}) =>
    pod(
      `run-${minutes}`,
      { on: "a", owner: "Job", app: `tick-${after(minutes) / MINUTES}`, atMs: after(minutes), ...options },
      finishedAt(after(minutes + 1)),
    );
  const stays = [host("b"), pod("bare", { on: "b" }, { metadata: { ownerReferences: null } })];
  const runs = [run(-20), run(-15), run(-10), run(-5, { annotations })];
  const { fixes } = await ofDump(repacking({ consolidateAfter: "30m" }), hosting("a"), stays, runs, manyEmpty);
  expect(fixes.map(({ title }) => title)).toEqual(titles);
});

const working = (name, options = {}) => hosting(name, { owner: "Job", ...options });

test.each([
  ["settle", (objects) => dumpOf(objects)],
  ["repack", (objects) => dumpOf(objects, manyEmpty)],
  ["replay", (objects) => history({ 0: [objects, host("gone")], 2: objects })],
])("no saving of %s rests on a running Job going on for ever, and waste agrees", async (method, sourceOf) => {
  const source = await sourceOf([repacking(), working("a"), working("b"), hosting("web")]);
  const result = await savings(source);
  expect(result).toMatchObject({ method, withKerf: { perMonth: 219, evictions: 0 }, fixes: [] });
  expect(result.notes.join()).toContain("Jobs whose end is not known: 2 nodes ($146 a month)");
  const { freedBy, notes } = await json("waste", source, ...prices());
  expect([freedBy.kerf.perMonth + freedBy.time.perMonth, freedBy.edit.perMonth]).toEqual([result.savingPerMonth, 146]);
  expect(notes.join()).toContain("$146 a month of the waste lasts only while Jobs run");
});

const cronJob = {
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name: "tick", namespace: "default" },
  spec: { schedule: "*/5 * * * *", jobTemplate: { spec: { template: { spec: pod("tick").spec } } } },
};

test.each([
  ["a CronJob", cronJob],
  ["a pod that is not yet bound", pod("new")],
  ["a buffer", [podTemplate("room", "500m"), buffer("room", { podTemplateRef: { name: "room" }, replicas: 1 })]],
])("Kerf buys no node for %s that has room beside a running Job", async (_, demand) => {
  const { today, withKerf } = await ofDump(repacking(), working("a"), demand);
  expect([today.perMonth, withKerf.perMonth, withKerf.pendingPods]).toEqual([73, 73, 0]);
});

test.each([
  ["settle", []],
  ["repack", manyEmpty],
])("a node that has expired goes in %s though it runs a Job, and is not said to stay", async (method, spare) => {
  const job = pod("a", { on: "a", owner: "Job", atMs: NINE });
  const expired = [node("a"), claim("a", {}, { spec: { expireAfter: "1h" } }), job];
  const source = dumpOf(repacking(), expired, hosting("web", PROTECTED), spare);
  const [result, { freedBy }] = [await savings(source), await json("waste", source, ...prices())];
  expect(result).toMatchObject({ method, withKerf: { perMonth: 73 } });
  expect(result.notes.join()).not.toContain("In both figures");
  expect(result.notes.join().includes("taken never to end")).toBe(method === "settle");
  expect(freedBy.kerf.perMonth + freedBy.time.perMonth).toBe(result.savingPerMonth);
});

test.each([
  ["a Job", { owner: "Job", ...PROTECTED }, manyEmpty],
  ["a pod for two days", { atMs: NINE, annotations: { "karpenter.sh/do-not-disrupt": "48h" } }, []],
])("lists no monthly saving for lifting what protects %s", async (_, options, spare) => {
  const stays = [host("b"), pod("bare", { on: "b" }, { metadata: { ownerReferences: null } })];
  const { withKerf, fixes } = await ofDump(repacking(), hosting("a", options), stays, spare);
  expect([withKerf.perMonth, fixes]).toEqual([146, []]);
});

test("the waiting of a pod that no node can hold is not put down to the switch", async () => {
  const { withKerf } = await ofDump(onDemand(), hosting("a"), host("b"), pod("huge", { cpu: "900" }));
  expect(withKerf).toMatchObject({ perMonth: 73, pendingPods: 1, pendingPodSeconds: 0 });
});

test("a node that a commitment pays for saves nothing", async () => {
  const plan = { name: "base", kind: "SavingsPlan", dollarsPerHour: 0.16, discountPercent: 20 };
  const dump = dumpOf(onDemand({ consolidateAfter: "0s" }), hosting("a"), host("b"));
  const { today, withKerf, notes } = await savings(dump, "--config", saved({ commitments: [plan] }));
  expect([today.perMonth, withKerf.perMonth]).toEqual([116.8, 116.8]);
  expect(notes.join()).toContain("the bill as paid");
});

test("a cluster with no pool stays as it is", async () => {
  const result = await ofDump(node("a"));
  expect(result).toMatchObject({ method: "none", withKerf: { perMonth: 73 }, savingPerMonth: 0, fixes: [] });
});

test("a large cluster gets the figures of kerf waste", async () => {
  const dump = dumpOf(onDemand(), manyEmpty, hosting("a"), hosting("b"));
  const [{ method, savingPerMonth, fixes }, { freedBy }] = [
    await savings(dump),
    await json("waste", dump, ...prices()),
  ];
  expect([method, savingPerMonth]).toEqual(["repack", 150 * 73]);
  expect(freedBy.kerf.perMonth + freedBy.time.perMonth).toBe(savingPerMonth);
  expect(fixes.map((fix) => fix.savingPerMonth)).toEqual([freedBy.edit.perMonth]);
});

test("a month of a log leaves out the takeover, and its dollars do not", async () => {
  const start = [onDemand({ consolidateAfter: "3m" }), hosting("a"), host("b", { lastPodEventAtMs: NINE })];
  const later = [start, pod("more", { on: "a", atMs: after(8) })];
  const { today, withKerf, takeoverSeconds } = await savings(
    await history({ 0: start, 8: later, 12: [later, pod("x", { on: "a" })] }),
  );
  expect([today.perMonth, today.dollars, withKerf.perMonth]).toEqual([146, 0.04, 73]);
  expect(withKerf.dollars).toBeCloseTo(0.025, 3);
  expect(Math.floor(takeoverSeconds / 60)).toBe(3);
});

test("a log whose load stood still counts where each side ends, and one that is too long is refused", async () => {
  const kept = [onDemand({ consolidateAfter: "5m" }), hosting("a"), host("b", { lastPodEventAtMs: NINE })];
  const { today, withKerf } = await savingsOf(await history({ 0: [kept, host("c")], 2: kept }));
  expect([today.perMonth, today.dollars, withKerf.perMonth]).toEqual([146, 0.01, 73]);
  const long = await history({ 0: [kept, host("c")], 500_000: kept });
  expect(await kerf(["savings", long, "--since", "-400d"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("would take too long to simulate. Start at"),
  });
});

test("the page stands alone, and shows names as text", async () => {
  const name = "<img src=x>";
  const dump = dumpOf(
    onDemand({ name }),
    host("a", { pool: name }),
    host("b", { pool: name }),
    pod("a", { on: "a" }),
    pod("b", { on: "b" }),
  );
  const path = scratch("savings.html");
  expect((await kerf(["savings", dump, ...prices(), "--html", path])).stdout).toContain(
    "Let NodePool <img src=x> repack",
  );
  const page = readFileSync(path, "utf8");
  expect(page).toContain("Let NodePool &#60;img src=x&#62; repack");
  expect(page.match(/<svg /g)).toHaveLength(2);
  expect(page).not.toMatch(/<img|<script|https?:|NaN|undefined/);
});

test("refuses to write over a source, and what a dump cannot answer", async () => {
  const dump = dumpOf(onDemand(), hosting("a"));
  const before = readFileSync(dump, "utf8");
  for (const [args, message] of [
    [[dump, "--html", dump], "is the source itself"],
    [[dirname(dump), "--html", dump], "is part of the source"],
    [[dump, "--html", join(dump, "..", "missing", "x.html")], "there is no such folder"],
    [[dump, "--since", "-1h", "--html", `${dump}.html`], "--since needs a log"],
  ])
    expect(await kerf(["savings", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect([readFileSync(dump, "utf8"), existsSync(`${dump}.html`)]).toEqual([before, false]);
});

test("a cluster that Kerf manages saves nothing, and its recorded cost is given no simulation's error", async () => {
  const [machine, claim] = host("a");
  const cluster = [onDemand(), machine, merge(claim, { metadata: { annotations: { [POOL_STAMP]: "" } } })];
  const busy = [cluster, pod("web", { on: "a", atMs: after(1) })];
  const result = await savings(await history({ 0: cluster, 1: busy, 2: busy }));
  expect(result).toMatchObject({ method: "replay", managed: true, savingPerMonth: 0, withKerf: result.today });
  expect(result.trust.reasons.join()).toMatch(/at the mean rate/);
  expect(result.trust.reasons.join()).not.toMatch(/off by/);
});
