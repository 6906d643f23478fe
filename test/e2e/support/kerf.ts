import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import type { Json } from "./admin.ts";
import { kubeconfigFor, type Mode } from "./chart.ts";
import type { Cluster } from "./cluster.ts";
import { eventually, freePort, startProcess } from "./processes.ts";

const MAIN = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));

/** The environment of a process with that mode's role in the chart, and its policy in examples/aws. */
export const envAs = (mode: Mode, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...env,
  KUBECONFIG: kubeconfigFor(mode, env.KUBECONFIG ?? ""),
  ...(env.AWS_ACCESS_KEY_ID === "test" && { AWS_ACCESS_KEY_ID: mode }),
});

/** A controller never runs as the admin, but as the chart would run it in its mode. */
function underChart([command, ...args]: string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (command !== "run" || !env.KUBECONFIG || !existsSync(env.KUBECONFIG)) return env;
  const flag = (name: string) => (args.includes(name) ? args[args.lastIndexOf(name) + 1] : undefined);
  const config = flag("--config");
  const mode = flag("--mode") ?? (config && parse(readFileSync(config, "utf8"))?.mode);
  return envAs(mode === "manage" ? mode : "observe", env);
}

/** Starts the built `kerf run` against the cluster, and resolves once it listens. It ends with the cluster at the latest. */
export async function startKerf(cluster: Cluster, args: string[], env: NodeJS.ProcessEnv = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  const name = `kerf-${cluster.processes.length}`;
  const argv = [process.execPath, MAIN, "run", ...args, "--listen", address];
  const started = startProcess(cluster.dir, name, argv, underChart(["run", ...args], { ...cluster.env, ...env }));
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
    env: { ...process.env, ...underChart(args, env) },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 120_000,
    killSignal: "SIGKILL",
  });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status: child.exitCode, stdout, stderr };
}

export async function kerfJson(args: string[]): Promise<Json> {
  const { status, stdout, stderr } = await kerf([...args, "-o", "json"]);
  if (status !== 0) throw new Error(`kerf ${args.join(" ")} ended with ${status}: ${stderr}`);
  return JSON.parse(stdout);
}
