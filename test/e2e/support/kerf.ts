import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { Cluster } from "./cluster.ts";
import { eventually, freePort, startProcess } from "./processes.ts";

const MAIN = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));

/** Starts the built `kerf run` against the cluster, and resolves once it listens. It ends with the cluster at the latest. */
export async function startKerf(cluster: Cluster, args: string[], env: NodeJS.ProcessEnv = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  const name = `kerf-${cluster.processes.length}`;
  const argv = [process.execPath, MAIN, "run", ...args, "--listen", address];
  const started = startProcess(cluster.dir, name, argv, { ...cluster.env, ...env });
  cluster.processes.push(started);
  const url = `http://${address}`;
  const output = () => readFileSync(join(cluster.dir, `${name}.log`), "utf8");
  const ended = () => started.child.exitCode !== null || started.child.signalCode !== null;
  await eventually("Kerf listens", async () => ended() || (await fetch(`${url}/healthz`)).text());
  if (ended()) throw new Error(`Kerf ended as it started:\n${output()}`);
  return { url, child: started.child, output, stop: (signal: NodeJS.Signals = "SIGTERM") => started.stop(signal) };
}

/** Runs a command of the built Kerf to its end. It must not block, as the stand-ins run in this process. */
export async function kerf(args: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(process.execPath, [MAIN, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 120_000,
    killSignal: "SIGKILL",
  });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status: child.exitCode, stdout, stderr };
}
