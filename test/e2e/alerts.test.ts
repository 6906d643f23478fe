/** The chart's alerts, in a real Prometheus that scrapes the real metrics of a cluster in each kind of trouble. */
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { hubRegistry } from "../../hub/api/metrics.ts";
import { emptyState } from "../../projections/state.ts";
import { Metrics } from "../../runtime/metrics.ts";
import { subjectKey } from "../../schemas/verdicts.ts";
import { render } from "./support/chart.ts";
import { eventually, freePort, startProcess } from "./support/processes.ts";
import { install } from "./support/tools.ts";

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
  const dir = mkdtempSync(join(tmpdir(), "kerf-alerts-"));
  const registriesOf = (isTroubled) => ({
    "/kerf": controllerRegistry(isTroubled),
    "/kerf-hub": fleetRegistry(isTroubled),
  });
  let registries = registriesOf(false);
  const target = createServer(async ({ url }, response) => response.end(await registries[url].metrics()));
  await once(target.listen(0, "127.0.0.1"), "listening");

  // As the Prometheus Operator labels a ServiceMonitor's targets: the job is the Service's name.
  const scrape_configs = ["kerf", "kerf-hub"].map((job_name) => ({
    job_name,
    metrics_path: `/${job_name}`,
    static_configs: [{ targets: [`127.0.0.1:${target.address().port}`], labels: { namespace: "kerf" } }],
  }));
  const global = { scrape_interval: "1s", evaluation_interval: "500ms" };
  writeFileSync(join(dir, "rules.json"), JSON.stringify({ groups }));
  writeFileSync(join(dir, "config.json"), JSON.stringify({ global, scrape_configs, rule_files: ["rules.json"] }));
  const address = `127.0.0.1:${await freePort()}`;
  const prometheus = startProcess(dir, "prometheus", [
    `${install(["prometheus=2.34.0"])}/prometheus`,
    ...[`--config.file=${dir}/config.json`, `--storage.tsdb.path=${dir}/data`, `--web.listen-address=${address}`],
  ]);
  onTestFinished(async () => {
    await prometheus.stop();
    target.close();
    rmSync(dir, { recursive: true });
  });

  const active = async () => (await (await fetch(`http://${address}/api/v1/alerts`)).json()).data.alerts;
  const names = async () => [...new Set((await active()).map(({ labels }) => labels.alertname))].sort();
  const scraped = async () => (await (await fetch(`http://${address}/api/v1/query?query=up==1`)).json()).data.result;
  await eventually("Both are scraped", async () => expect(await scraped()).toHaveLength(2));
  // An `absent` rule is active until its first scrape, so once none is, all have been evaluated on real samples.
  const evaluated = async () =>
    (await (await fetch(`http://${address}/api/v1/rules`)).json()).data.groups.flatMap((group) => group.rules);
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
  expect((await active()).map(({ annotations }) => annotations.summary)).toEqual(
    expect.arrayContaining([
      "Expired nodes of the pool general cannot be replaced.",
      "A pod has had no node for 10m 1s.",
    ]),
  );
});
