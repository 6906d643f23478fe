import { expect, test } from "vitest";
import { explain } from "../../analysis/explain/index.ts";
import { selectRecords } from "../../analysis/records.ts";
import { momentOfLog } from "../../analysis/source.ts";
import { CLAIM, exampleLog, explainIn, INSTANCE, NINE_MS, NODE, options, TICK } from "./support.ts";

async function runJob({ state, at }, minutes, owner, more = {}) {
  const name = `${owner}-x`;
  const status = { phase: "Running", ready: true, nodeName: NODE, boundAtMs: NINE_MS + minutes * 60_000 };
  const model = state.pods.get("shop/web-6d5f7c9b8-h2j7c");
  await at(minutes, {
    type: "PodAdded",
    data: { ...model, name, uid: name, owner: { kind: "Job", name: owner }, status, ...more },
  });
  await at(minutes + 1, { type: "PodRemoved", data: { key: `shop/${name}`, nodeName: NODE } });
}

const goes = [
  { type: "NodeRemoved", data: { key: NODE } },
  { type: "ObjectRemoved", data: { kind: "NodeClaim", key: CLAIM } },
];

async function removedByKerf() {
  const world = await exampleLog();
  await runJob(world, 1, "once");
  const reason = { kind: "Empty", sinceMs: NINE_MS, source: "claim", afterMs: 600_000, setting: "consolidateAfter" };
  const remove = [{ instanceId: INSTANCE, node: NODE, claim: CLAIM, reason }];
  const disrupt = await world.command(12, { type: "Disrupt", remove, evictions: 0 });
  const id = await world.command(13, { type: "TerminateInstance", instanceId: INSTANCE, leaving: [], voluntary: true });
  const outcome = { id, action: `TerminateInstance ${INSTANCE}`, result: "done", requestId: "req-7" };
  await world.at(13, { type: "Outcome", data: outcome });
  const node = world.state.nodes.get(NODE);
  await world.at(14, ...goes);
  await world.command(14, { type: "CompleteRemoval", instanceId: INSTANCE });
  await world.journal.writeKeyframe(NINE_MS + 15 * 60_000);
  return { ...world, disrupt, node };
}

test("names every pod that moved a clock, across keyframes, and none that did not", async () => {
  const world = await exampleLog();
  for (let run = 0; run < 15; run++) await runJob(world, 1 + 3 * run, `tick-${run}`);
  await runJob(world, 45, "quiet", { resetsClock: false });
  await world.journal.writeKeyframe(NINE_MS + 46 * 60_000);
  const { clockMoves, clockMovesByOwner, notes } = await explainIn(world.log, NODE);
  expect(clockMoves.map(({ pod, change }) => `${pod} ${change}`)).toEqual(
    Array.from({ length: 15 }, (_, run) => [`shop/tick-${run}-x bound`, `shop/tick-${run}-x left`]).flat(),
  );
  expect(clockMovesByOwner).toMatchObject([{ owner: "Jobs shop/tick-*", pods: 15, everySeconds: 180 }]);
  expect(notes.join()).toContain("about every 3m");
});

test("gives one note and one remedy for all the Jobs that reset a clock", async () => {
  const world = await exampleLog();
  for (let run = 0; run < 6; run++) {
    await runJob(world, 1 + 4 * run, `tick-${run}`);
    if (run % 2) await runJob(world, 3 + 4 * run, `tock-${run}`);
  }
  const { notes, remedies } = await explainIn(world.log, NODE);
  const whose = "the pods of Jobs shop/tick-* and Jobs shop/tock-*";
  expect(notes.filter((note) => note.includes("land here"))).toEqual([
    expect.stringContaining(`${whose} land here each about every 4m to 8m`),
  ]);
  expect(remedies.filter((remedy) => remedy.includes("resets-clock"))).toEqual([expect.stringContaining(whose)]);
});

test("gives the chain of a removal, from the last pod to the request ID", async () => {
  const { log, disrupt } = await removedByKerf();
  const found = await explainIn(log, NODE);
  expect(found).toMatchObject({ gone: true, removedBy: "kerf", reason: "Empty", basis: "recorded" });
  expect(found.history.slice(-6)).toMatchObject([
    { summary: "Pod shop/once-x left, the last to move its clock" },
    { commandId: disrupt },
    { summary: `Command: TerminateInstance ${INSTANCE}`, outcome: { requestId: "req-7" } },
    { summary: "The Node is gone" },
    { summary: "The NodeClaim is gone" },
    { summary: `Command: CompleteRemoval ${INSTANCE}` },
  ]);
  expect((await explainIn(log, disrupt)).history).toEqual(
    found.history.filter(({ seq, commandId }) => commandId && seq > parseInt(disrupt)),
  );

  const outcomes = [];
  for await (const records of (await selectRecords(log, { node: NODE, types: ["Outcome"] })).batches)
    outcomes.push(...records);
  expect(outcomes).toMatchObject([{ data: { requestId: "req-7" } }]);
});

test("keeps apart two machines whose Nodes had one name", async () => {
  const world = await removedByKerf();
  await world.at(20, {
    type: "NodeAdded",
    data: { ...world.node, uid: "again", providerId: "aws:///us-east-1a/i-0new" },
  });
  await runJob(world, 21, "later");
  const pods = ({ clockMoves }) => [...new Set(clockMoves.map(({ pod }) => pod))];
  const [old, recent] = [await explainIn(world.log, INSTANCE), await explainIn(world.log, NODE)];
  expect([old.gone, pods(old)]).toEqual([true, ["shop/once-x"]]);
  expect([recent.gone, pods(recent)]).toEqual([false, ["shop/later-x"]]);
});

test("a short look back says which records it passed over, and comes to the same verdict", async () => {
  const { log, journal, at } = await exampleLog();
  await at(1, TICK);
  await journal.writeKeyframe(NINE_MS + 60_000);
  await at(2, TICK, TICK, TICK);
  const moment = await momentOfLog(log, options);
  const [whole, short] = [await explain(moment, NODE), await explain(moment, NODE, { recentRecords: 3 })];
  expect(whole.unread).toBeUndefined();
  expect(short.unread).toEqual({
    fromSeq: 1,
    toSeq: log.lines.findLastIndex((line) => line.includes("KeyframeStarted")),
  });
  expect(short.message).toBe(whole.message);
  expect(short.clockMoves.map(({ pod }) => pod)).toEqual(whole.clockMoves.map(({ pod }) => pod));
});
