import { expect, test } from "vitest";
import { replayFailure } from "../../analysis/sweep.ts";
import { MemoryLog } from "../../log/memory.ts";
import { HOUR, MINUTE } from "../../schemas/values/time.ts";
import { simulate } from "../../simulator/simulate.ts";
import { nodes, pool, scenarioOf, web } from "./support.ts";

function service(name, replicas, cpu) {
  const { spec, ...deployment } = web(replicas, { cpu });
  const [metadata, selector] = [{ name }, { matchLabels: { app: name } }];
  const template = { ...spec.template, metadata: { labels: { app: name } } };
  return [
    { ...deployment, metadata, spec: { ...spec, selector, template } },
    { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: { selector, maxUnavailable: "25%" } },
  ];
}

async function play(scenario, seed = 1) {
  const [records, log] = [[], new MemoryLog("simulated")];
  const summary = await simulate({ scenario, seed, log, onRecord: (record) => records.push(record) });
  expect(summary).toMatchObject({ violation: null, podsKilled: 0, unboundPods: 0 });
  const commands = records.flatMap(({ type, data, atMs }) =>
    type === "Decision" ? data.commands.map((command) => ({ ...command, atMs })) : [],
  );
  return { summary, records, log, commands, issued: (type) => commands.filter((command) => command.type === type) };
}

test("twenty expired nodes whose pods all have 25% PDBs are replaced, replacement first, within the budget", async () => {
  const expiring = pool({
    disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "1m", budgets: [{ nodes: "4" }] },
  });
  Object.assign(expiring.spec.template.spec, { expireAfter: "24h" });
  const spec = {
    duration: "2h",
    untilSettled: "3m",
    kerfStartsAt: "30s",
    mustSettle: true,
    nodes: [{ ...nodes(20)[0], age: "25h" }],
  };
  const services = ["a", "b", "c", "d", "e"].flatMap((name) => service(name, 12, "1"));
  const { summary, records, commands, issued, log } = await play(scenarioOf(spec, expiring, ...services));

  const removed = issued("Disrupt").flatMap(({ remove }) => remove);
  expect(removed.map(({ reason }) => [reason.kind, reason.forced])).toEqual(Array(20).fill(["Expired", false]));
  expect(summary).toMatchObject({ terminations: 20, evictions: 60 });
  // No pod ever waited for a node to boot.
  expect([
    issued("Provision").filter(({ plan }) => !plan),
    records.filter(({ data }) => data?.status?.unschedulable),
  ]).toEqual([[], []]);
  expect(summary.unboundPodSeconds).toBeLessThan(10);
  const ends = { Disrupt: 1, TerminateInstance: -1 };
  let atOnce = 0;
  expect(Math.max(...commands.map(({ type }) => (atOnce += ends[type] ?? 0)))).toBe(4);
  expect(await replayFailure(log.lines)).toBeUndefined();
});

// A simulated day takes about 20 s of CPU, so only one seed gets a whole one.
test.each([
  [1, 24],
  [2, 1],
  [3, 1],
])(
  "a steady workload (seed %i) settles, and then gets no command for %i h",
  { timeout: 10 * MINUTE },
  async (seed, hours) => {
    const spec = { duration: `${hours}h30m`, kerfStartsAt: "30s", mustSettle: true, nodes: nodes(5 + seed) };
    const services = [service("a", 4 + seed, "500m"), service("b", 2 * seed, "1"), service("c", 4, "250m")].flat();
    const { summary, commands } = await play(
      scenarioOf(spec, pool({ disruption: { consolidateAfter: "30s" } }), ...services),
      seed,
    );
    expect(summary.costPerHour).toBeLessThan(summary.costPerHourAtStart * 0.6);
    expect(commands.filter(({ atMs }) => atMs > Date.parse(summary.end) - hours * HOUR)).toEqual([]);
  },
);

test("replacements that cannot join keep the old nodes, and halt the roll", async () => {
  const timeline = [
    { at: "1m", world: { boot: "100h" } },
    {
      at: "2m",
      patch: {
        kind: "NodePool",
        name: "default",
        with: { spec: { template: { metadata: { labels: { release: "2" } } } } },
      },
    },
  ];
  const steady = pool({ disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "1m" } });
  const { summary, issued } = await play(
    scenarioOf({ duration: "2h", kerfStartsAt: "30s", nodes: nodes(4), timeline }, steady, ...service("a", 4, "3")),
  );
  expect(summary.evictions).toBe(0);
  expect(issued("EndPlan")[0].because.kind).toBe("AwaitingReplacement");
  expect(
    issued("Disrupt")
      .flatMap(({ remove }) => remove)
      .filter(({ reason }) => reason.kind === "Drifted"),
  ).toEqual([]);
  // Once the pool is in doubt it tries one node at a time, ever less often.
  const later = issued("Repack").slice(2);
  expect(later.every(({ launch }) => launch.length === 1)).toBe(true);
  expect(later.length).toBeLessThan(5);
});
