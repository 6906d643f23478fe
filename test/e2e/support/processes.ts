import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Where the real components are installed, once for all runs. */
export const TOOLS_DIR = process.env.KERF_TEST_TOOLS || join(tmpdir(), "kerf-test-tools");

const portsTaken = new Set<number>();

export async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer();
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    await once(server.close(), "close");
    if (portsTaken.has(port)) continue;
    portsTaken.add(port);
    return port;
  }
}

export interface Process {
  child: ChildProcess;
  /** Signals it (SIGKILL unless told otherwise) and waits for its end. Gives its exit status, or null after a signal. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Kills the given process once our end of the pipe closes, which happens even if this worker is killed outright. */
const REAPER = 'read -r _; kill -KILL "$1"';

/** Starts a program with its output appended to `dir/name.log`. It never outlives this process. */
export function startProcess(dir: string, name: string, argv: string[], env: NodeJS.ProcessEnv = {}): Process {
  mkdirSync(dir, { recursive: true });
  const [command = "", ...args] = argv;
  const log = openSync(join(dir, `${name}.log`), "a");
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", log, log] });
  closeSync(log);
  if (child.pid === undefined) {
    child.on("error", () => undefined);
    throw new Error(`Cannot start ${name}: ${command} is missing or not executable`);
  }
  const reaper = spawn("sh", ["-c", REAPER, "reaper", `${child.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const exited = new Promise<number | null>((resolve) => child.once("exit", resolve));
  child.once("exit", () => reaper.kill("SIGKILL"));
  return {
    child,
    stop(signal = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
  };
}

/** Repeats `attempt` until it neither throws nor gives `false`, and returns what it gave. */
export async function eventually<T>(what: string, attempt: () => T | Promise<T>, seconds = 90): Promise<T> {
  const deadlineMs = performance.now() + seconds * 1000;
  for (; ; await sleep(200)) {
    let cause: unknown;
    try {
      const result = await attempt();
      if (result !== false) return result;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadlineMs) throw new Error(`${what}: not within ${seconds} s`, { cause });
  }
}
