import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { Metrics } from "../../runtime/metrics.ts";
import { machine, NINE, pod, pool, Story, YESTERDAY } from "../support/story.ts";
import { playBusyLife } from "./support.ts";

let life;
beforeAll(async () => void (life = await playBusyLife()), 120_000);

/** The sum of a metric's samples that have these labels. Undefined if it has none. */
async function total(name, wanted = {}, { registry } = life.metrics) {
  const samples = (await registry.getMetricsAsJSON()).flatMap((metric) =>
    metric.values.filter(({ metricName = metric.name }) => metricName === name),
  );
  const matching = samples.filter(({ labels }) =>
    Object.entries(wanted).every(([key, value]) => labels[key] === value),
  );
  return matching.length > 0 ? matching.reduce((sum, { value }) => sum + value, 0) : undefined;
}

function following(controller) {
  const metrics = new Metrics();
  metrics.follow({
    problems: new Map(),
    isInLifeboat: false,
    damagedLogs: 0,
    clock: { skews: { host: 0 } },
    ...controller,
  });
  return metrics;
}

describe("under Karpenter's names", () => {
  test("the counters agree with what the simulated world saw", async () => {
    const { launches, terminations, evictions } = life.figures;
    expect(Math.min(launches, terminations, evictions)).toBeGreaterThan(0);
    const ofPool = { nodepool: "default" };
    expect(await total("karpenter_nodeclaims_created_total", { ...ofPool, reason: "provisioned" })).toBe(launches);
    expect(await total("karpenter_nodes_created_total", ofPool)).toBe(launches);
    for (const name of [
      "nodes_terminated_total",
      "nodeclaims_terminated_total",
      "nodes_lifetime_duration_seconds_count",
      "nodes_drained_total",
      "nodeclaims_termination_duration_seconds_count",
    ])
      expect(await total(`karpenter_${name}`, ofPool), name).toBe(terminations);
    const disrupted = (reason) => total("karpenter_nodeclaims_disrupted_total", { reason, capacity_type: "on-demand" });
    expect(await disrupted("unhealthy")).toBe(1);
    expect(await total("karpenter_nodeclaims_unhealthy_disrupted_total", { condition: "ready" })).toBe(1);
    expect(await total("karpenter_nodeclaims_disrupted_total")).toBe(terminations);
    expect(await total("karpenter_pods_eviction_requests_total", { code: "200" })).toBe(evictions);
    expect(await total("karpenter_voluntary_disruption_decisions_total", { decision: "delete" })).toBeGreaterThan(0);
    expect(await total("karpenter_pods_startup_duration_seconds_count")).toBeGreaterThanOrEqual(10);
  });

  test("the gauges are in Karpenter's units: cores, bytes and dollars", async () => {
    const { nodes, costPerHour } = life.figures;
    const cpu = { resource_type: "cpu" };
    expect(await total("karpenter_cluster_state_node_count")).toBe(nodes);
    expect(await total("karpenter_nodepools_usage", cpu)).toBe(4 * nodes);
    expect(await total("karpenter_nodepools_limit", cpu)).toBe(100);
    expect(await total("karpenter_nodepools_cost_total")).toBeCloseTo(costPerHour);
    expect(await total("karpenter_nodepools_allowed_disruptions", { reason: "Empty" })).toBe(Math.ceil(nodes / 2));
    expect(await total("karpenter_nodes_total_pod_requests", { ...cpu, instance_type: "m6i.xlarge" })).toBe(4);
    expect(await total("karpenter_pods_state", { phase: "Running", nodepool: "default" })).toBe(4);
    const allocatable = await total("karpenter_nodes_allocatable", cpu);
    expect(allocatable + (await total("karpenter_nodes_system_overhead", cpu))).toBeCloseTo(4 * nodes);
    expect(await total("karpenter_cluster_utilization_percent", cpu)).toBeCloseTo(400 / allocatable);
  });

  test.each([
    ["a standby", "standby", {}],
    ["an observer", "writer", { writer: { mode: "observe", origin: "live" } }],
    ["a manager that stands down", "writer", { karpenterLeases: ["kube-system"] }],
  ])("%s reports no gauge, so that nothing is counted twice", async (_, role, facts) => {
    const { state } = life.controller;
    const metrics = following({ role, state: { ...state, facts: { ...state.facts, ...facts } } });
    const gauges = (await metrics.registry.getMetricsAsJSON()).filter(
      ({ type, values }) => type === "gauge" && values[0],
    );
    expect(gauges.filter(({ name }) => name.startsWith("karpenter_"))).toEqual([]);
    expect(await total("kerf_log_sequence", {}, metrics)).toBe(state.seq);
    expect(await total("kerf_standing_down", {}, metrics)).toBe(Number("karpenterLeases" in facts));
  });
});

test("before it has a state, a process still says that it neither writes nor is ready", async () => {
  const text = await following({ role: "starting" }).registry.metrics();
  expect(text).toMatch(/^kerf_writer 0$/m);
  expect(text).toMatch(/^kerf_ready 0$/m);
  expect(text).not.toMatch(/^kerf_view_stale /m);
});

test("docs/reference/metrics.md has a row for every metric, with its labels, and for no other", () => {
  const [page] = readFileSync("docs/reference/metrics.md", "utf8").split("## The hub's");
  const rows = [...page.matchAll(/^\| `(k\w+)` *\|([^|]*)\|/gm)];
  const ours = life.metrics.registry.getMetricsAsArray().filter(({ name }) => /^(kerf|karpenter)_/.test(name));
  expect(rows.map(([, name]) => name).sort()).toEqual(ours.map(({ name }) => name).sort());
  for (const [, name, labels] of rows) {
    const { labelNames } = ours.find((metric) => metric.name === name);
    expect(labelNames, name).toEqual(expect.arrayContaining(labels.match(/(?<=`)\w+(?=`)/g) ?? []));
  }
});

test("eligible nodes are those that nothing but a budget holds, and a node that is not Ready consumes the budget", async () => {
  const quiet = (name, options = {}) => machine(name, { lastPodEventAtMs: YESTERDAY, ...options });
  const { state } = await new Story([
    pool({ consolidationPolicy: "WhenEmptyOrUnderutilized", budgets: [{ nodes: "0" }] }),
    ["empty", "busy", "guarded"].map((name) => quiet(name)),
    quiet("down", { ready: false, lastPodEventAtMs: NINE }),
    pod("web", { on: "busy" }),
    pod("db", { on: "guarded", annotations: { "karpenter.sh/do-not-disrupt": "true" } }),
  ]).run(30_000);
  const metrics = following({ role: "writer", state });
  const eligible = (reason) => total("karpenter_voluntary_disruption_eligible_nodes", { reason }, metrics);
  expect(await Promise.all(["empty", "underutilized", "drifted"].map(eligible))).toEqual([1, 1, 0]);
  expect(await total("karpenter_nodepools_nodes_consuming_budgets", { reason: "Empty" }, metrics)).toBe(1);
});
