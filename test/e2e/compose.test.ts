import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { Access } from "../../hub/api/access.ts";
import { kerf } from "./support/kerf.ts";
import { install } from "./support/tools.ts";

const file = fileURLToPath(new URL("../../docker-compose.yml", import.meta.url));

function servicesOf(...flags: string[]) {
  const compose = `${install(["docker-compose=5.5.1"])}/docker-compose`;
  const env = { PATH: process.env.PATH, HOME: "/home/user" };
  return JSON.parse(execFileSync(compose, ["--file", file, ...flags, "config", "--format", "json"], { env })).services;
}

test("docker-compose.yml is valid, stays on loopback, and runs an observer on its broker", async () => {
  const services = servicesOf();

  const ports = Object.values(services).flatMap(({ ports = [] }) => ports);
  expect(ports.map(({ host_ip }) => host_ip)).toEqual(["127.0.0.1", "127.0.0.1", "127.0.0.1"]);
  expect(services.kerf).toMatchObject({
    depends_on: { kafka: { condition: "service_healthy" } },
    volumes: [{ source: "/home/user/.kube/config", target: services.kerf.environment.KUBECONFIG, read_only: true }],
  });
  const { command } = services.kerf;
  const flag = (name) => command[command.indexOf(name) + 1];
  expect(flag("--mode")).toBe("observe");
  expect(services.kafka.environment.KAFKA_ADVERTISED_LISTENERS).toContain(flag("--log").replace("kafka", "INTERNAL"));

  // Kerf takes every flag, and gets as far as looking for the cluster.
  const missing = `${file}.no-kubeconfig`;
  expect(await kerf(command, { KUBECONFIG: missing })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(missing),
  });
});

test("its hub and its demo each have a broker, and tokens that open them", async () => {
  const services = servicesOf("--profile", "demo");
  expect(servicesOf()).not.toHaveProperty("demo");
  const folder = mkdtempSync(join(tmpdir(), "kerf-tokens-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { entrypoint, command, environment } = services.tokens;
  execFileSync(process.execPath, [...entrypoint.slice(1), ...command], { env: { TOKENS: folder } });
  const authorization = `Bearer ${readFileSync(join(folder, "write"), "utf8").trim()}`;

  for (const [service, broker] of [
    [services.hub, "kafka"],
    [services.demo, "demo-kafka"],
  ]) {
    expect(service.command).toContain(`kafka://${broker}:19092`);
    expect(services[broker].environment.KAFKA_ADVERTISED_LISTENERS).toContain(`INTERNAL://${broker}:19092`);
    expect(Object.keys(service.depends_on)).toEqual([broker, "tokens"]);
    expect(service.ports).toMatchObject([
      { host_ip: "127.0.0.1", target: Number(service.command.at(-1).split(":")[1]) },
    ]);
    const env = JSON.parse(JSON.stringify(service.environment).replaceAll(environment.TOKENS, folder));
    const access = await Access.load("0.0.0.0", {}, env, () => {});
    expect((await access.callerOf({ authorization })).cannotWrite).toBeUndefined();
    // Kerf takes every flag, and gets as far as the tokens, which are not on this machine.
    const missing = { KERF_READ_TOKENS_FILE: join(folder, "missing") };
    expect(await kerf(service.command.with(-1, "127.0.0.1:0"), missing)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("missing"),
    });
  }
});
