/** The chart's alerts, in a real Prometheus that scrapes the real metrics of a cluster in each kind of trouble. */
import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { hubRegistry } from "../../hub/api/metrics.ts";
import { emptyState } from "../../projections/state.ts";
import { Metrics } from "../../runtime/metrics.ts";
import { subjectKey } from "../../schemas/verdicts.ts";
import { render } from "./support/chart.ts";
import { eventually } from "./support/processes.ts";
import { startPrometheus } from "./support/prometheus.ts";

const NOW_MS = Date.UTC(2027, 0, 4, 9);

let groups, rules;
beforeAll(async () => {
  const hub = { enabled: true, tokensSecret: "tokens" };
  const values = { mode: "manage", kafka: { brokers: ["a:9092"] }, hub, alerts: { enabled: true } };
  ({ groups } = (await render(values)).find(({ kind }) => kind === "PrometheusRule").spec);
  rules = groups.flatMap((group) => group.rules);
});

test("the runbook has an entry for each alert, and for no other", () => {
  const headings = readFileSync("docs/how-to/runbook.md", "utf8").match(/(?<=^## )Kerf\w+$/gm);
  expect(headings.sort()).toEqual(rules.map(({ alert }) => alert).sort());
  for (const { alert, annotations } of rules)
    expect(annotations.runbook_url).toBe(`docs/how-to/runbook.md#${alert.toLowerCase()}`);
});

function troubledController() {
  const state = { ...emptyState(), nowMs: NOW_MS };
  Object.assign(state.facts, { writer: { mode: "manage", origin: "live" }, karpenterLeases: ["kube-system"] });
  for (const source of ["Pod", "InterruptionQueue"]) state.lost.set(source, { source, cause: "refused" });
  state.waiting.set("default/web", { pod: "default/web", sinceMs: NOW_MS - 601_000, launches: 0 });
  const verdicts = {
    sick: { verdict: "keep", reason: { kind: "RepairBreaker" } },
    old: { verdict: "keep", reason: { kind: "DoNotDisrupt" }, due: { kind: "Expired" } },
  };
  for (const [name, verdict] of Object.entries(verdicts)) {
    const subject = { kind: "Node", name };
    state.nodes.set(name, { name, labels: { "karpenter.sh/nodepool": "general" } });
    state.verdicts.set(subjectKey(subject), { subject, verdict });
  }
  const faults = {
    damagedLogs: 1,
    clock: { skews: { host: -60_000 } },
    problems: new Map([["controller", "a fault"]]),
  };
  return { role: "standby", isInLifeboat: true, state, ...faults };
}

function controllerRegistry(isTroubled) {
  const metrics = new Metrics();
  const healthy = { role: "writer", isInLifeboat: false, state: { ...emptyState(), nowMs: NOW_MS } };
  const sound = { problems: new Map(), damagedLogs: 0, clock: { skews: { host: 0, reference: 700 } } };
  metrics.follow({ ...sound, ...(isTroubled ? troubledController() : healthy) });
  return metrics.registry;
}

function fleetRegistry(isTroubled) {
  const status = {
    at: new Date(NOW_MS).toISOString(),
    hub: { role: isTroubled ? "standby" : "writer" },
    clusters: [{ name: "prod", id: "prod", freshness: isTroubled ? "silent" : "live", problems: [] }],
    rollouts: isTroubled ? [{ state: "halted" }] : [],
    ...{ problems: [], permits: [], freezes: [] },
  };
  return hubRegistry({ status: () => status });
}

test("none fires for a healthy cluster, and each fires for a troubled one", async () => {
  const registriesOf = (isTroubled) => ({
    kerf: controllerRegistry(isTroubled),
    "kerf-hub": fleetRegistry(isTroubled),
  });
  let registries = registriesOf(false);
  // As the Prometheus Operator labels a ServiceMonitor's targets: the job is the Service's name.
  const targets = Object.keys(registries).map((job) => ({
    labels: { job, namespace: "kerf" },
    metrics: () => registries[job].metrics(),
  }));
  const ask = await startPrometheus(targets, groups);

  const active = async () => (await ask("alerts")).alerts;
  const names = async () => [...new Set((await active()).map(({ labels }) => labels.alertname))].sort();
  // An `absent` rule is active until its first scrape, so once none is, all have been evaluated on real samples.
  const evaluated = async () => (await ask("rules")).groups.flatMap((group) => group.rules);
  await eventually("Every rule has been evaluated", async () =>
    (await evaluated()).every(({ health }) => health === "ok"),
  );
  await eventually("No alert is active", async () => expect(await names()).toEqual([]), 30);
  registries = registriesOf(true);
  await eventually(
    "All are active",
    async () => expect(await names()).toEqual(rules.map(({ alert }) => alert).sort()),
    30,
  );
  // A scrape that times out ends every alert until the next.
  await eventually("They name their causes", async () =>
    expect((await active()).map(({ annotations }) => annotations.summary)).toEqual(
      expect.arrayContaining([
        "Expired nodes of the pool general cannot be replaced.",
        "A pod has had no node for 10m 1s.",
      ]),
    ),
  );
});
