import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { kerf } from "./support/kerf.ts";
import { install } from "./support/tools.ts";

test("docker-compose.yml is valid, stays on loopback, and runs an observer on its broker", async () => {
  const file = fileURLToPath(new URL("../../docker-compose.yml", import.meta.url));
  const compose = `${install(["docker-compose=5.5.1"])}/docker-compose`;
  const env = { PATH: process.env.PATH, HOME: "/home/user" };
  const { services } = JSON.parse(execFileSync(compose, ["--file", file, "config", "--format", "json"], { env }));

  const ports = Object.values(services).flatMap(({ ports }) => ports);
  expect(ports.map(({ host_ip }) => host_ip)).toEqual(["127.0.0.1", "127.0.0.1"]);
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
