import { expect, test } from "vitest";
import { selectRecords } from "../../analysis/records.ts";
import { replayLog } from "../../analysis/replay.ts";
import { momentOfLog } from "../../analysis/source.ts";
import { MemoryLog } from "../../log/memory.ts";
import { builtInCatalog } from "../../producers/catalog/index.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { Simulation } from "../../simulator/simulation.ts";
import { pool, scenarioOf, web } from "./support.ts";

const START_MS = Date.UTC(2027, 0, 4, 9);

/** Three pods come and go after the clock's mishap, beside a node that is in use and a month from expiring. */
async function play(mishap, faults = []) {
  const scale = (at, replicas) => ({ at, scale: { name: "web", replicas } });
  const spec = {
    nodes: [{ pool: "default", instanceType: "m6i.large", age: "1h" }],
    faults,
    faultsUntil: "4m",
    timeline: [{ at: "1m", ...mishap }, scale("5m", 4), scale("8m", 1)],
  };
  const scenario = scenarioOf(spec, pool({ disruption: { consolidateAfter: "1m" } }), web(1));
  const log = new MemoryLog("simulated");
  const simulation = new Simulation({ scenario, seed: 1, log }, await builtInCatalog());
  await simulation.world.time.runFor(15 * MINUTE);
  const records = log.lines.map((line) => JSON.parse(line));
  const commands = records.flatMap(({ type, data }) => (type === "Decision" ? data.commands : []));
  const reasons = commands.flatMap(({ type, remove }) =>
    type === "Disrupt" ? remove.map(({ reason }) => reason.kind) : [],
  );
  expect(simulation.checker.breach).toBeUndefined();
  expect(reasons).not.toContain("Expired");
  expect(reasons.length).toBeGreaterThan(0);
  expect(simulation.world.cluster.nodes.all()).toHaveLength(1);
  expect(await replayLog(log)).toMatchObject({ ok: true });
  return { log, records };
}

test.each([
  [{ by: "-30000h" }, []],
  [{ by: "-30000h" }, ["crash"]],
  [{ by: "30000h", for: "2m" }, ["deposed"]],
])("the clock steps %j, with the faults %j, and Kerf's time does not", async (stepClock, faults) => {
  const { records } = await play({ stepClock }, faults);
  expect(records.filter(({ type }) => type === "ClockStepped")).toEqual([]);
});

test("a record from the future is put behind, and the log can still be sought by time", async () => {
  const { log, records } = await play({ stampAhead: { by: "30000h" } });
  expect(records.filter(({ type }) => type === "ClockStepped")).toHaveLength(1);
  expect(await replayLog(log, { from: { keyframeAtMs: Infinity } })).toMatchObject({ ok: true });
  for (const minutes of [0.5, 1.5, 7]) {
    const atMs = START_MS + minutes * MINUTE;
    const lastSeq = records.findLast((record) => record.atMs <= atMs).seq;
    // One more for the supposed tick.
    expect((await momentOfLog(log, { at: { atMs }, warn() {} })).state.seq).toBe(lastSeq + 1);
    const seqs = async (filter) => {
      const found = [];
      for await (const batch of (await selectRecords(log, filter)).batches) found.push(...batch.map(({ seq }) => seq));
      return found;
    };
    expect((await seqs({ until: { atMs } })).at(-1)).toBe(lastSeq);
    expect((await seqs({ since: { atMs: atMs + 1 } }))[0]).toBe(lastSeq + 1);
  }
});
