import { expect, test, vi } from "vitest";
import { NotWriting } from "../../hub/hub.ts";
import { replayFleetLog } from "../../hub/replay.ts";
import { MemoryLog } from "../../log/memory.ts";
import { FLEET_LOG } from "../../schemas/fleet/records.ts";
import { DAY, MINUTE } from "../../schemas/values/time.ts";
import { policyOf, Rig } from "./support.ts";

async function busy() {
  const rig = new Rig();
  const [a] = await rig.join({ a: {} });
  await rig.hub.apply(policyOf({ name: "one", nodes: 1 }), "ann");
  a.wanted = 2;
  await rig.run();
  return rig;
}

const roleOf = (hub) => hub.status().hub.role;

test("it replays, and a decision that the hub would not make shows", async () => {
  const rig = await busy();
  expect(await replayFleetLog(rig.log)).toMatchObject({ ok: true, keyframes: 1, versions: [expect.any(String)] });

  const forged = new MemoryLog(FLEET_LOG);
  const writer = await forged.openWriter();
  for (const line of rig.log.lines) {
    const record = JSON.parse(line.replace('"nodes":{"count":1}', '"nodes":{"count":0}'));
    await writer.append([record], record.atMs);
  }
  const { ok, differences } = await replayFleetLog(forged);
  expect([ok, differences[0].details[0]]).toEqual([false, expect.stringContaining("recorded:   Granted permit")]);
});

test("summaries that change no decision are not recorded", async () => {
  const rig = await busy();
  const before = rig.log.lines.length;
  await rig.run(MINUTE);
  expect(rig.log.lines.slice(before).map((line) => JSON.parse(line).type)).toEqual(["HubTick", "HubTick"]);
});

test("a restart needs nothing before the last keyframe, and the trail pages back to the start", async () => {
  const rig = await busy();
  const reason = "x".repeat(500);
  for (let count = 0; count < 700; count++) await rig.hub.thaw((await rig.hub.freeze({ reason }, "bob")).id, "bob");
  const entries = [];
  for (let page; (page = await rig.hub.audit({ limit: 200, beforeSeq: entries.at(-1)?.seq })).length > 0;)
    entries.push(...page);
  expect([entries.length, entries[0].action.kind, entries.at(-1).by]).toEqual([1401, "Thaw", "ann"]);

  const before = rig.hub.status();
  const start = rig.log.lines.findLastIndex((line) => line.includes('"type":"KeyframeStarted"'));
  expect(start).toBeGreaterThan(1000);
  const suffix = new MemoryLog(FLEET_LOG, { lines: rig.log.lines.slice(start) });
  await rig.restart(suffix);
  expect(rig.hub.status()).toMatchObject({ policy: before.policy, permits: before.permits });
  const read = vi.spyOn(suffix, "read");
  expect([await rig.hub.audit({ limit: 5 }), read.mock.calls]).toEqual([entries.slice(0, 5), []]);
});

test("a second hub fences the first, which stands by and takes over once the second is gone", async () => {
  const rig = await busy();
  const [first, second] = [rig.hub, rig.start()];
  await rig.run(3 * MINUTE);
  expect([roleOf(first), roleOf(second)]).toEqual(["standby", "writer"]);
  await expect(first.freeze({ reason: "sale" }, "ann")).rejects.toThrow(NotWriting);
  await second.freeze({ reason: "sale" }, "ann");
  await second.close();
  await rig.run(2 * MINUTE);
  expect([roleOf(first), first.status().freezes.length]).toEqual(["writer", 1]);
});

test.each([
  ["lost", 0],
  ["landed", 1],
])("a change whose append is %s is in doubt, and only one that landed holds", async (how, count) => {
  const rig = await busy();
  rig.log.failNextAppend(how);
  await expect(rig.hub.freeze({ reason: "sale" }, "ann")).rejects.toThrow("may not have been recorded");
  await rig.run();
  expect([roleOf(rig.hub), rig.puppets[0].orders.freezes.length]).toEqual(["writer", count]);
});

test("on a damaged fleet log the hub gives no orders, says why, and still shows the clusters", async () => {
  const rig = await busy();
  const { seq } = rig.puppets[0].orders;
  await rig.restart(
    new MemoryLog(FLEET_LOG, { lines: rig.log.lines.map((line) => line.replace('"by":"ann"', '"by":"bob"')) }),
  );
  expect(rig.hub.status()).toMatchObject({
    hub: { role: "standby" },
    problems: [{ kind: "FleetLog", message: expect.stringContaining("does not match its hash") }],
    clusters: [{ name: "a", freshness: "live" }],
  });
  expect(rig.puppets[0].orders.seq).toBe(seq);
});

test("neither a clock that steps forward nor a record from the future ends a freeze, or keeps it from ending", async () => {
  const rig = await busy();
  const freezes = () => rig.hub.status().freezes;
  await rig.hub.freeze({ reason: "sale", until: new Date(rig.time.nowMs + 5 * MINUTE).toISOString() }, "bob");
  rig.clock.jump(400 * DAY);
  await rig.run(MINUTE);
  expect(freezes()).toHaveLength(1);
  await rig.hub.close();
  await (
    await rig.log.openWriter()
  ).append([{ type: "HubStarted", data: JSON.parse(rig.log.lines[0]).data }], rig.time.nowMs + 400 * DAY);
  await rig.restart();
  expect(freezes()).toHaveLength(1);
  await rig.run(6 * MINUTE);
  expect(freezes()).toEqual([]);
  expect(await replayFleetLog(rig.log)).toMatchObject({ ok: true });
});
