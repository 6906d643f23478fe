import { readFileSync } from "node:fs";

export const DASHBOARD = JSON.parse(readFileSync("charts/kerf/grafana.json", "utf8"));

/** Every query of the chart's Grafana dashboard, with its panel's title. */
export const QUERIES = DASHBOARD.panels.flatMap(({ title, targets = [] }) =>
  targets.map((target) => ({ title, ...target })),
);
