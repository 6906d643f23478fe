import { expect, test } from "vitest";
import { explain } from "../../analysis/explain/index.ts";
import { selectRecords } from "../../analysis/records.ts";
import { Sieve, sift } from "../../analysis/sift.ts";
import { momentOfLog } from "../../analysis/source.ts";
import { MemoryLog } from "../../log/memory.ts";
import { findLog } from "../../log/open.ts";
import { EVENT_TYPES } from "../../schemas/records.ts";
import { json, saved, scratch } from "../cli/support.ts";
import { CLASS, nodes, pool, web } from "../simulator/support.ts";
import { CLAIM, exampleLog, NODE, options } from "./support.ts";

async function all(batches) {
  const records = [];
  for await (const batch of batches) records.push(...batch);
  return records;
}

test("a sieve takes the records of its types and texts, and reports a damaged one among them", async () => {
  const { log } = await exampleLog();
  const [first, ...rest] = await all(log.read());
  for (const wanted of EVENT_TYPES.filter((type) => !type.startsWith("Keyframe"))) {
    const expected = rest.filter(
      ({ type, data }) => type === wanted || (!type.startsWith("Keyframe") && JSON.stringify(data).includes(NODE)),
    );
    expect(await all(sift(log, new Sieve([NODE], [wanted]), {}))).toEqual([first, ...expected]);
  }
  const altered = new MemoryLog(log.cluster, {
    lines: log.lines.map((line) => line.replace('"cordoned":false', '"cordoned":true')),
  });
  await expect(all(sift(altered, new Sieve([NODE]), {}))).rejects.toThrow("does not match its hash");
});

test("the chain of causes runs from a pool's edit to AWS's request, and sifting loses nothing", async () => {
  const requirements = [{ key: "karpenter.k8s.aws/instance-size", operator: "In", values: ["large"] }];
  const patch = { kind: "NodePool", name: "default", with: { spec: { template: { spec: { requirements } } } } };
  const spec = { duration: "3m", instanceFamilies: ["m6i"], nodes: nodes(1), timeline: [{ at: "20s", patch }] };
  const folder = scratch("log");
  const documents = [
    { kind: "Scenario", spec },
    CLASS,
    pool({ disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "1h" } }),
    web(2, { cpu: "500m" }),
  ];
  await json("simulate", saved(documents.map((each) => JSON.stringify(each)).join("\n---\n")), "--log", folder);
  const log = await findLog(folder, options);
  const records = await all(log.read());
  const moment = await momentOfLog(log, options);
  const [old, replacement] = records.filter(({ type }) => type === "NodeAdded").map(({ data }) => data.name);

  const { causes, plan } = await explain(moment, old);
  const topics = ["edit", "decision", "decision", "eviction", "eviction", "termination", "termination", "gone", "gone"];
  expect(causes.map(({ topic }) => topic)).toEqual(topics);
  expect(causes[0].summary).toBe(
    "NodePool default is edited by scenario (generation 2): now requires karpenter.k8s.aws/instance-size In [large]",
  );
  expect(records[causes[0].seq - 1]).toMatchObject({ type: "NodePoolObserved", data: { generation: 2 } });
  expect(records[causes[5].outcome.seq - 1].data.requestId).toBe(causes[5].outcome.requestId);
  expect((await explain(moment, plan.commandId)).causes[0]).toEqual(causes[0]);
  const evicted = records.find(({ type }) => type === "PodRemoved").data.key;
  expect(await explain(moment, evicted)).toMatchObject({
    gone: true,
    removedBy: "kerf",
    notes: [
      expect.stringContaining(old),
      expect.stringMatching(/^Evicted by Kerf, to replace the node\. The node has drifted/),
      expect.stringContaining(`landed on ${replacement}`),
      expect.stringContaining("It belongs to Deployment default/web"),
    ],
  });

  const unsifted = { ...moment, sift: (_sieve, from) => [records.filter(({ seq }) => seq > (from?.afterSeq ?? 0))] };
  for (const name of [old, replacement, evicted, "default"])
    expect(await explain(moment, name)).toEqual(await explain(unsifted, name));

  const selected = await all((await selectRecords(log, { node: old, types: ["Outcome"] })).batches);
  expect(selected.filter(({ data }) => data.action.startsWith("EvictPod"))).toHaveLength(2);
});

test("following a node goes on from its past records without a gap or a repeat", async () => {
  const { log, at } = await exampleLog();
  const stop = new AbortController();
  const types = ["NodeAdded", "NodeRemoved", "ObjectRemoved"];
  const seen = [];
  for await (const batch of (await selectRecords(log, { node: NODE, types, follow: true, signal: stop.signal }))
    .batches) {
    const wasEmpty = seen.length === 0;
    seen.push(...batch.map(({ type, data }) => `${type} ${data.name ?? data.key}`));
    if (wasEmpty && seen.length > 0) {
      const removals = ["another", NODE].map((key) => ({ type: "NodeRemoved", data: { key } }));
      await at(1, ...removals, { type: "ObjectRemoved", data: { kind: "NodeClaim", key: CLAIM } });
    }
    if (seen.length >= 3) stop.abort();
  }
  expect(seen).toEqual([`NodeAdded ${NODE}`, `NodeRemoved ${NODE}`, `ObjectRemoved ${CLAIM}`]);
});
