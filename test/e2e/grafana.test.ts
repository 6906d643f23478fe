/** The chart's Grafana dashboard, whose queries a real Prometheus answers from a simulated cluster's real metrics. */
import { expect, test } from "vitest";
import { playBusyLife } from "../install/support.ts";
import { DASHBOARD, QUERIES } from "../support/grafana.ts";
import { render } from "./support/chart.ts";
import { eventually } from "./support/processes.ts";
import { startPrometheus } from "./support/prometheus.ts";

test("the chart gives the dashboard to Grafana's sidecar, only when asked", async () => {
  const mapsOf = async (grafana) => (await render({ grafana })).filter(({ data }) => data?.["kerf.json"]);
  expect(await mapsOf({})).toEqual([]);
  const [{ metadata, data }] = await mapsOf({ enabled: true, namespace: "monitoring" });
  expect(metadata).toMatchObject({ namespace: "monitoring", labels: { grafana_dashboard: "1" } });
  expect(JSON.parse(data["kerf.json"])).toEqual(DASHBOARD);
});

test("Prometheus answers every query, and counts no replica, other job or other cluster twice", async () => {
  const { metrics, figures } = await playBusyLife();
  const text = await metrics.registry.metrics();
  // A sample with a time of its own outlives a scrape that times out, as one can on a busy machine.
  const stamped = async () => text.replace(/^\w.*/gm, `$& ${Date.now()}`);
  const ask = await startPrometheus(
    [
      { job: "kerf", cluster: "prod", pod: "leader" },
      { job: "kerf", cluster: "prod", pod: "standby" },
      { job: "karpenter", cluster: "prod" },
      { job: "kerf" },
    ].map((labels) => ({ labels, metrics: stamped })),
  );

  // The empty name is what Grafana gives a variable whose label no series has.
  for (const cluster of ["prod", ""]) {
    const variables = { $cluster: cluster, $job: "kerf", $__interval: "1m", $__rate_interval: "1m" };
    const valuesOf = async ({ expr }) => {
      const { result } = await ask("query", { query: expr.replace(/\$\w+/g, (name) => variables[name]) });
      return result.map(({ value }) => Number(value[1]));
    };
    const shown = async (title) => (await Promise.all(QUERIES.filter((q) => q.title === title).map(valuesOf))).flat();
    for (const query of QUERIES) await valuesOf(query);

    expect(await shown("Bill a month")).toEqual([expect.closeTo(730 * figures.costPerHour)]);
    expect(await shown("Nodes")).toEqual([figures.nodes]);
    expect(await shown("Pending pods")).toEqual([0]);
    expect(new Set(await shown("Trouble"))).toEqual(new Set([0]));
    expect(await shown("Requested of allocatable")).toHaveLength(2);
    for (const title of ["Nodes launched", "Nodes removed", "Pods evicted", "Records a second"])
      await eventually(`${title} has a rate`, async () => expect(await shown(title)).not.toEqual([]));
  }
});
