import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Where the real components are installed, once for all runs. */
export const TOOLS_DIR = process.env.KERF_TEST_TOOLS || join(tmpdir(), "kerf-test-tools");

/** Each worker has its own ports, below those that the kernel hands out, so that none is taken while its server restarts. */
const PORTS_PER_WORKER = 1000;
const FIRST_PORT = 20_000 + PORTS_PER_WORKER * (Number(process.env.VITEST_POOL_ID ?? 0) % 12);
/** Spread out, so that processes which start together do not try the same ports. */
let portsTried = process.pid * 37;

export async function freePort(): Promise<number> {
  for (;;) {
    const port = FIRST_PORT + (portsTried++ % PORTS_PER_WORKER);
    const server = createServer().listen(port, "127.0.0.1");
    const isFree = await once(server, "listening").then(
      () => true,
      () => false,
    );
    if (!isFree) continue;
    await once(server.close(), "close");
    return port;
  }
}

export interface Process {
  child: ChildProcess;
  /** Signals it (SIGKILL unless told otherwise) and waits for its end. Gives its exit status, or null after a signal. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Kills the given process once our end of the pipe closes, which happens even if this worker is killed outright. */
const REAPER = 'read -r _; kill -s KILL -- "$1"';

function signalGroup(id: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-id, signal);
  } catch {
    // The group has no members left.
  }
}

/**
 * Starts a program with its output appended to `dir/name.log`. It never outlives this process. With `group` it leads a
 * process group, and whatever it starts ends with it.
 */
export function startProcess(
  dir: string,
  name: string,
  argv: string[],
  env: NodeJS.ProcessEnv = {},
  { group = false } = {},
): Process {
  mkdirSync(dir, { recursive: true });
  const [command = "", ...args] = argv;
  const log = openSync(join(dir, `${name}.log`), "a");
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", log, log], detached: group });
  closeSync(log);
  if (child.pid === undefined) {
    child.on("error", () => undefined);
    throw new Error(`Cannot start ${name}: ${command} is missing or not executable`);
  }
  const reaper = spawn("sh", ["-c", REAPER, "reaper", `${group ? -child.pid : child.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const exited = new Promise<number | null>((resolve) => child.once("exit", resolve));
  child.once("exit", () => reaper.kill("SIGKILL"));
  if (group) child.once("exit", () => signalGroup(child.pid!, "SIGKILL"));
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
