import { load } from "js-yaml";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { execute } from "../../cli/program.ts";

export const EXAMPLE = "examples/idle-cluster.yaml";
export const [BUSY, DUE, IDLE, KEPT] = [11, 12, 13, 14].map((host) => `ip-10-0-1-${host}.ec2.internal`);

/** Runs a command line in this process. */
export async function kerf(args, { env = {}, isTTY = false, onOutput = undefined } = {}) {
  const result = { status: 0, stdout: "", stderr: "" };
  const sink = (name) =>
    new Writable({
      write(chunk, _encoding, done) {
        result[name] += chunk;
        onOutput?.(`${chunk}`);
        done();
      },
    });
  result.status = await execute(args, {
    stdout: Object.assign(sink("stdout"), { isTTY }),
    stderr: sink("stderr"),
    env,
  });
  return result;
}

export async function json(...args) {
  const { status, stdout, stderr } = await kerf([...args, "-o", "json"]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

export function scratch(name) {
  const folder = mkdtempSync(join(tmpdir(), "kerf-cli-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}

export function saved(content) {
  const path = scratch("file.json");
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/** The example, with its objects changed in place or replaced. */
export function exampleWith(change) {
  const { items } = load(readFileSync(EXAMPLE, "utf8"));
  return saved({ apiVersion: "v1", kind: "List", items: change(items) ?? items });
}

export const named = (items, name) => items.find(({ metadata }) => metadata.name === name);

export const pendingPod = (name, cpu, namespace = "ml") => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, namespace, uid: `${namespace}-${name}`, creationTimestamp: "2027-01-04T08:59:00Z" },
  spec: { containers: [{ name: "main", resources: { requests: { cpu } } }] },
  status: { phase: "Pending", conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] },
});

/** The example at 09:00, and at 09:30 without the node that was due. */
export async function importedHistory() {
  const log = scratch("log");
  await json("import", EXAMPLE, "--log", log, "--cluster", "shop");
  const later = exampleWith((items) =>
    items.filter(({ metadata, spec }) => ![DUE, "default-b9d4m"].includes(metadata.name) && spec?.nodeName !== DUE),
  );
  await json("import", later, "--log", log, "--at", "2027-01-04T09:30:00Z");
  return log;
}
