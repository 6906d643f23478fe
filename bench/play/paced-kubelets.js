import { setTimeout as sleep } from "node:timers/promises";
import { Kubelets } from "../../test/e2e/support/kubelets.ts";
import { nodeRef } from "../../test/e2e/support/manifests.ts";
import { chance } from "./chance.js";
import { AGENT_TAINT, STARTUP_SECONDS } from "./manifests.js";

const READY_MS = 5000;
const CONTAINER_SECONDS = 2;
const WATCH_LAG_MS = 1000;

/** The tests' kubelets at the pace of real ones. They watch rather than list, and work on all objects at once. */
export class PacedKubelets extends Kubelets {
  bootMs = 0;
  #mirrors;
  #drawBootMs;
  #busy = new Set();
  #justChanged = new Set();

  constructor({ admin, cloud, mirrors, fail }, { seed, bootSeconds, bootJitterSeconds }) {
    super(admin, cloud.instances, fail);
    const { random } = chance(seed + 1);
    this.#drawBootMs = () => (bootSeconds + random() * bootJitterSeconds) * 1000;
    this.#mirrors = mirrors;
    mirrors.Node.on("change", ({ metadata: { name }, status }) => {
      if (this.alive.has(name) && status.conditions.some(({ reason }) => reason === "NodeStatusUnknown"))
        fail(new Error(`${name} missed its heartbeats, so this run is void. Is the machine overloaded?`));
    });
  }

  async list(_apiVersion, kind) {
    return this.#mirrors[kind].all;
  }

  async attend(id, work) {
    if (this.#busy.has(id)) return;
    this.#busy.add(id);
    void super.attend(id, work).then(async () => {
      // A mirror that still shows the pod as it was would have it started or stopped again.
      if (this.#justChanged.delete(id)) await sleep(WATCH_LAG_MS);
      this.#busy.delete(id);
    });
  }

  async boot(instance, settings) {
    await sleep(Math.max(instance.launchedAtMs + this.#drawBootMs() - Date.now(), 0));
    if (instance.state !== "running") return;
    await this.join(instance, settings, {}, READY_MS);
    await this.#removeAgentTaint(instance.nodeName);
  }

  async awaitContainers({ metadata }, step) {
    this.#justChanged.add(metadata.uid);
    const startup = step === "start" ? metadata.annotations?.[STARTUP_SECONDS] : undefined;
    await sleep((startup ?? CONTAINER_SECONDS) * 1000);
  }

  async #removeAgentTaint(name) {
    for (;;) {
      const node = await this.admin.get(nodeRef(name));
      if (!node.spec.taints?.some(({ key }) => key === AGENT_TAINT)) return;
      node.spec.taints = node.spec.taints.filter(({ key }) => key !== AGENT_TAINT);
      await this.admin.replace(node).catch((error) => {
        if (error.status !== 409) throw error;
      });
    }
  }
}
