import { expect, test } from "vitest";
import { Metrics } from "../../runtime/metrics.ts";
import { DASHBOARD, QUERIES } from "../support/grafana.ts";

const metrics = new Metrics();
metrics.follow({});
const labelsOf = new Map(metrics.registry.getMetricsAsArray().map(({ name, labelNames }) => [name, labelNames]));
const all = (text, pattern) => text.match(pattern) ?? [];

test.each(QUERIES)(
  "$title $refId asks only for metrics and labels that Kerf exports",
  ({ expr, legendFormat = "" }) => {
    const names = all(expr, /\b(kerf|karpenter)_\w+/g);
    expect(names).not.toEqual([]);
    expect(names.filter((name) => !labelsOf.has(name))).toEqual([]);

    // Without the job, Karpenter's own metrics would be counted with Kerf's.
    const selectors = [...expr.matchAll(/(\w+)\{cluster="\$cluster", job="\$job"(.*?)\}/g)];
    expect(selectors.map(([, name]) => name)).toEqual(names);
    for (const [, name, matchers] of selectors)
      expect(labelsOf.get(name)).toEqual(expect.arrayContaining(all(matchers, /\w+(?=[=!][~="])/g)));

    const groupings = all(expr, /(?<=by \()[^)]*/g).map((list) => list.split(", "));
    expect(labelsOf.get(names[0])).toEqual(expect.arrayContaining(groupings.flat()));
    expect(groupings[0] ?? []).toEqual(expect.arrayContaining(all(legendFormat, /(?<=\{\{)\w+/g)));
  },
);

test("it can be imported as it is: its variables are its own, and choose the data source", () => {
  const { list } = DASHBOARD.templating;
  const used = new Set(all(JSON.stringify(DASHBOARD), /(?<=\$\{?)[a-z]\w*/gi));
  expect([...used].sort()).toEqual(list.map(({ name }) => name).sort());
  for (const { datasource } of DASHBOARD.panels.filter(({ targets }) => targets))
    expect(datasource).toEqual({ type: "prometheus", uid: "${datasource}" });
  for (const { query } of list.filter(({ type }) => type === "query"))
    expect([...labelsOf.keys()]).toContain(/^label_values\((\w+)/.exec(query)[1]);
});
