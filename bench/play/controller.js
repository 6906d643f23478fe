import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, startProcess } from "../../test/e2e/support/processes.ts";

const TICKS_PER_SECOND = 100;

/** Unsets whatever could lead a controller to the user's own AWS account or cluster. */
function withoutOwnAccess() {
  const names = Object.keys(process.env).filter((name) => /^(AWS|KUBERNETES)_/.test(name));
  const unset = Object.fromEntries(names.map((name) => [name, undefined]));
  return { ...unset, AWS_CONFIG_FILE: "/dev/null", AWS_SHARED_CREDENTIALS_FILE: "/dev/null" };
}

function usageOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    const peakKi = Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1]);
    return { group: Number(fields[2]), ticks: Number(fields[11]) + Number(fields[12]), peakKi };
  } catch {
    // The process has ended meanwhile, or is the kernel's.
    return [];
  }
}

/** The program under test. The run fails if it ends by itself. */
export class Controller {
  #running;

  constructor(command, { dir, env }, fail) {
    Object.assign(this, { command, dir, env, fail });
  }

  /** Kills it first, if it runs. */
  async start() {
    await this.stop();
    const argv = [];
    for (let word of this.command) {
      while (word.includes("{port}")) word = word.replace("{port}", await freePort());
      argv.push(word.replaceAll("{dir}", () => this.dir));
    }
    const started = startProcess(this.dir, "controller", argv, { ...withoutOwnAccess(), ...this.env }, { group: true });
    this.#running = started;
    started.child.once("exit", (status, signal) => {
      if (started !== this.#running) return;
      const log = join(this.dir, "controller.log");
      this.fail(new Error(`The controller ended with ${signal ?? `status ${status}`}. Its output is in ${log}`));
    });
  }

  async stop() {
    const running = this.#running;
    this.#running = undefined;
    await running?.stop();
  }

  /** Of its process group, since its last start. Only Linux tells. */
  usage() {
    if (!this.#running || !existsSync("/proc/self/stat")) return { controllerCpuSeconds: null, controllerPeakMi: null };
    const all = readdirSync("/proc").filter(Number).flatMap(usageOf);
    const members = all.filter(({ group }) => group === this.#running.child.pid);
    const total = (figure) => members.reduce((sum, member) => sum + member[figure], 0);
    return {
      controllerCpuSeconds: total("ticks") / TICKS_PER_SECOND,
      controllerPeakMi: Math.round(total("peakKi") / 1024),
    };
  }
}
