import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { iso, machine, NINE, pod, pool, Story, YESTERDAY } from "../support/story.ts";

const used = (name) => machine(name, { lastPodEventAtMs: YESTERDAY });
const logged = (story) =>
  story.records
    .flatMap(({ type, data }) => (type === "Decision" ? data.verdicts : []))
    .filter(({ subjects }) => subjects[0].kind === "Node");
const claimOf = (story) => story.kube.find("NodeClaim", "claim-a");
const conditionOf = (story, wanted) => claimOf(story).status.conditions.find(({ type }) => type === wanted);

test("a verdict is logged when its reason changes, and not for its figures or a restart", async () => {
  const story = await new Story([pool(), used("a"), pod("web", { on: "a" })]).run(MINUTE);
  await story.put(pod("more", { on: "a", atMs: story.nowMs })).run(MINUTE);
  await story.restart().run(MINUTE);
  await story
    .remove("Pod", "web")
    .remove("Pod", "more")
    .run(5 * MINUTE);
  expect(logged(story).map(({ verdict }) => verdict.reason.kind)).toEqual(["Policy", "ConsolidateAfter"]);
});

test("a blocker of the whole pool is logged once", async () => {
  const story = await new Story([pool({ budgets: [{ nodes: "0" }] }), ["a", "b", "c"].map(used)]).run(HOUR);
  expect(logged(story).map(({ subjects }) => subjects.map(({ name }) => name))).toEqual([["a", "b", "c"]]);
});

test("a quiet cluster gets no decisions", async () => {
  const story = await new Story([pool(), used("a"), pod("web", { on: "a" })]).run(MINUTE);
  expect(story.at(NINE + HOUR).tick()).toBeUndefined();
});

test("a verdict is shown as an Event and a condition, and the clock is stamped on the claim", async () => {
  const story = await new Story([pool(), used("a"), pod("web", { on: "a" })]).run(MINUTE);
  await story.remove("Pod", "web").run(MINUTE);

  const shown = { reason: "ConsolidateAfter", message: expect.stringContaining("default/web") };
  const events = story.kube.all("Event").filter(({ involvedObject }) => involvedObject.kind === "Node");
  expect(events).toMatchObject([
    { reason: "Policy" },
    { reason: "Unconsolidatable" },
    { ...shown, type: "Normal", involvedObject: { name: "a" } },
  ]);
  expect(conditionOf(story, "Removable")).toMatchObject({ ...shown, status: "False" });
  expect(conditionOf(story, "Initialized").status).toBe("True");
  expect(claimOf(story).status.lastPodEventTime).toBe(iso(NINE + MINUTE));
});

test("a verdict that flaps is shown a few times a minute, and the last one in the end", async () => {
  const story = new Story([pool(), used("a")]);
  for (let count = 0; count < 30; count++) {
    await story.put(pod("job", { on: "a", atMs: story.nowMs })).run(SECOND);
    await story.remove("Pod", "job").run(SECOND);
  }
  expect(story.issued("ShowVerdict").length).toBeLessThanOrEqual(5);
  await story.run(MINUTE);
  expect(conditionOf(story, "Removable").reason).toBe("ConsolidateAfter");
  expect(claimOf(story).status.lastPodEventTime).toBe(iso(NINE + 59 * SECOND));
});

test("reports come a few at a time, and all in the end", async () => {
  const names = Array.from({ length: 50 }, (_, index) => `n${index}`);
  const story = await new Story([pool({ consolidateAfter: "Never" }), names.map(used)]).run(MINUTE);
  const shown = story.issued("ShowVerdict").filter(({ subject }) => subject.kind === "Node");
  expect(shown.map(({ subject }) => subject.name)).toEqual(names);
  expect(new Set(shown.map(({ atMs }) => atMs)).size).toBeGreaterThan(1);
});

test("a removal sets Karpenter's conditions, and a roll-back takes them off", async () => {
  const story = await new Story([pool(), used("a")]).run(2 * SECOND);
  expect(conditionOf(story, "DisruptionReason")).toMatchObject({ status: "True", reason: "Empty" });
  await story.put(pod("web", { on: "a", atMs: story.nowMs })).run(MINUTE);
  expect(conditionOf(story, "DisruptionReason")).toBeUndefined();
  expect(conditionOf(story, "Removable").status).toBe("False");

  await story.remove("Pod", "web").run(11 * MINUTE);
  for (const type of ["Drained", "VolumesDetached", "InstanceTerminating"])
    expect(conditionOf(story, type).status).toBe("True");
});

test("a malformed pool gets a Warning that names its field", async () => {
  const story = await new Story([pool({ consolidateAfter: "1d" })]).run(MINUTE);
  expect(story.kube.all("Event")).toMatchObject([
    { type: "Warning", involvedObject: { kind: "NodePool" }, message: expect.stringContaining("consolidateAfter") },
  ]);
});

test("Consolidatable follows consolidateAfter, even where a budget keeps the node", async () => {
  const story = await new Story([pool({ budgets: [{ nodes: "0" }] }), used("a")]).run(MINUTE);
  const seen = [conditionOf(story, "Consolidatable")?.status];
  await story.put(pod("web", { on: "a", atMs: story.nowMs })).run(9 * MINUTE);
  seen.push(conditionOf(story, "Consolidatable")?.status);
  await story.run(2 * MINUTE);
  seen.push(conditionOf(story, "Consolidatable")?.status);
  await story.put(pool({ consolidateAfter: "Never" })).run(MINUTE);
  expect([...seen, conditionOf(story, "Consolidatable")]).toEqual(["True", undefined, "True", undefined]);
});

test("a node that is busy does not have Consolidatable written at each pause", async () => {
  const story = new Story([pool({ consolidateAfter: "1s" }), used("a"), pod("web", { on: "a" })]);
  for (let count = 0; count < 30; count++)
    await story.put(pod(`job-${count}`, { on: "a", atMs: story.nowMs })).run(2 * SECOND);
  expect(story.issued("ReportClaim").length).toBeLessThanOrEqual(5);
});

test("Karpenter's reasons are published once each", async () => {
  const guarded = pod("guarded", { on: "a", annotations: { "karpenter.sh/do-not-disrupt": "true" } });
  const story = await new Story([pool(), used("a"), used("b"), guarded, pod("web", { on: "a" })]).run(MINUTE);
  await story.delete("Node", "a");
  await story.run(MINUTE);
  const said = story.kube.all("Event").map(({ involvedObject, reason }) => `${involvedObject.name} ${reason}`);
  for (const each of ["a DisruptionBlocked", "b DisruptionTerminating", "a FailedDraining"])
    expect(
      said.filter((other) => other === each),
      each,
    ).toHaveLength(1);
  expect(said).not.toContain("a DisruptionTerminating");
});
