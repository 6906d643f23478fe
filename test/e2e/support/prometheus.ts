import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { eventually, freePort, startProcess } from "./processes.ts";
import { install } from "./tools.ts";

interface Target {
  labels: Record<string, string>;
  metrics: () => Promise<string>;
}

/** A real Prometheus for one test, once it has scraped every target. Gives a function that asks its API. */
export async function startPrometheus(targets: Target[], groups: object[] = []) {
  const dir = mkdtempSync(join(tmpdir(), "kerf-prometheus-"));
  const server = createServer(async ({ url = "" }, response) =>
    response.end(await targets[Number(url.slice(1))]?.metrics()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const scrape_configs = targets.map(({ labels }, index) => ({
    job_name: `target-${index}`,
    metrics_path: `/${index}`,
    static_configs: [{ targets: [`127.0.0.1:${(server.address() as AddressInfo).port}`], labels }],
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
    server.close();
    rmSync(dir, { recursive: true });
  });

  const ask = async (path: string, query: Record<string, string> = {}) => {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`);
    const { data, error } = await response.json();
    if (error) throw new Error(`${JSON.stringify(query)}: ${error}`);
    return data;
  };
  await eventually("Every target is scraped", async () =>
    expect((await ask("query", { query: "up == 1" })).result).toHaveLength(targets.length),
  );
  return ask;
}
