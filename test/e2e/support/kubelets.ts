import { load } from "js-yaml";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type Admin, type Json } from "./admin.ts";
import { REGION, resourcesOf, shapeOf } from "./catalog.ts";
import type { CloudInstance } from "./cloud.ts";
import { CSI_DRIVER, RUN_SECONDS, START_SECONDS, condition, lease, nodeRef, timestamp } from "./manifests.ts";

const ROUND_MS = 400;
const HEARTBEAT_MS = 8000;

interface JoinSettings {
  labels: Record<string, string>;
  taints?: object[];
  maxPods?: number;
}

export const wellKnownLabels = ({ type, subnet }: CloudInstance) => ({
  "kubernetes.io/arch": shapeOf(type).arch,
  "kubernetes.io/os": "linux",
  "node.kubernetes.io/instance-type": type,
  "topology.kubernetes.io/region": REGION,
  "topology.kubernetes.io/zone": subnet.zone,
  "topology.k8s.aws/zone-id": subnet.zoneId,
});

/** Reads the last NodeConfig in MIME user data. Without one that names this cluster, an instance never joins. */
function joinSettingsOf(userData: string, { server, clusterName }: Admin): JoinSettings | undefined {
  const parts = [...userData.matchAll(/^Content-Type: application\/node\.eks\.aws.*?\r?\n\r?\n(.*?)^--(?!-)/gims)];
  const config: Json = load(parts.at(-1)?.[1] ?? "{}");
  const { cluster, kubelet } = config.spec ?? {};
  if (cluster?.name !== clusterName || cluster.apiServerEndpoint !== server) return undefined;
  if (!cluster.certificateAuthority || !cluster.cidr) return undefined;
  const pairs: string[] =
    kubelet?.flags
      ?.join(" ")
      .match(/--node-labels="?([^"\s]*)/)?.[1]
      .split(",") ?? [];
  const labels = Object.fromEntries(pairs.map((pair) => pair.split("=")));
  return { labels, taints: kubelet?.config?.registerWithTaints, maxPods: kubelet?.config?.maxPods };
}

const isReady = (object: Json): boolean =>
  object.status?.conditions?.some(({ type, status }: Json) => type === "Ready" && status === "True") ?? false;
const readyNow = () => ({ ...condition("Ready", "True", "KubeletReady"), lastHeartbeatTime: timestamp() });
const leaseOf = (nodeName: string) => lease("kube-node-lease", nodeName, nodeName, 40);
const containersIn = (pod: Json, state: object) =>
  pod.spec.containers.map(({ name, image }: Json) => ({ name, image, state, ready: "running" in state }));

/** Stands in for what runs on or beside nodes: kubelets, the cloud controller manager and the CSI attacher. */
export class Kubelets {
  bootMs = 2000;
  /** Names of the nodes whose kubelet runs. Delete one to kill its kubelet and leave its instance on. */
  readonly alive = new Set<string>();
  readonly #booted = new Set<string>();
  #nextHeartbeatMs = 0;
  #stopped = false;

  constructor(
    protected readonly admin: Admin,
    private readonly instances: Map<string, CloudInstance>,
    private readonly onFault: (error: unknown) => void,
  ) {}

  /** Each round starts from fresh lists, so a restarting API server costs only that round. */
  async run(): Promise<void> {
    for (; !this.#stopped; await sleep(ROUND_MS)) await this.#tolerate(this.#round());
  }

  stop(): void {
    this.#stopped = true;
  }

  /** Registers a node, which is Ready at once or after `readyMs`. */
  async join(
    instance: CloudInstance,
    { labels, taints, maxPods }: JoinSettings,
    metadata = {},
    readyMs = 0,
  ): Promise<Json> {
    const name = instance.nodeName;
    const node = await this.admin.create({
      ...nodeRef(name),
      metadata: {
        name,
        labels: { ...labels, ...wellKnownLabels(instance), "kubernetes.io/hostname": name },
        annotations: { "volumes.kubernetes.io/controller-managed-attach-detach": "true" },
        ...metadata,
      },
      spec: { providerID: instance.providerID, taints },
      status: {
        ...resourcesOf(instance.type, maxPods),
        conditions: [readyMs ? condition("Ready", "False", "KubeletNotReady") : readyNow()],
      },
    });
    this.#booted.add(instance.id);
    this.alive.add(name);
    await this.admin.create(leaseOf(name));
    if (!readyMs) return node;
    await sleep(readyMs);
    return instance.state === "running" ? this.admin.patchStatus(node, { conditions: [readyNow()] }) : node;
  }

  // The benchmark's kubelets override the next four, to take as long as real ones do.

  protected list(apiVersion: string, kind: string): Promise<Json[]> {
    return this.admin.list(apiVersion, kind);
  }

  /** Does a round's work for one instance, pod or attachment. */
  protected attend(_id: string, work: () => Promise<unknown>): Promise<void> {
    return this.#tolerate(work());
  }

  protected async boot(instance: CloudInstance, settings: JoinSettings): Promise<void> {
    await this.join(instance, settings);
  }

  protected async awaitContainers(_pod: Json, _step: "start" | "stop"): Promise<void> {}

  /** Objects vanish and change under a kubelet all the time, and the API server may be down. */
  async #tolerate(work: Promise<unknown>): Promise<void> {
    await work.catch((error) => {
      const expected = error instanceof ApiError ? error.status !== 400 : /^E[A-Z]+$/.test(error.code ?? "");
      if (!expected) this.onFault(error);
    });
  }

  async #round(): Promise<void> {
    const nodes = await this.list("v1", "Node");
    const pods = await this.list("v1", "Pod");
    const attachments = await this.list("storage.k8s.io/v1", "VolumeAttachment");
    const heartbeat = Date.now() >= this.#nextHeartbeatMs;
    if (heartbeat) this.#nextHeartbeatMs = Date.now() + HEARTBEAT_MS;
    for (const instance of this.instances.values()) {
      const node = nodes.find(({ metadata }) => metadata.name === instance.nodeName);
      await this.attend(instance.id, () => this.#syncNode(instance, node, heartbeat));
    }
    for (const attachment of attachments)
      if (!attachment.status.attached)
        await this.attend(attachment.metadata.uid, () => this.admin.patchStatus(attachment, { attached: true }));
    for (const pod of pods)
      if (this.alive.has(pod.spec.nodeName)) await this.attend(pod.metadata.uid, () => this.#syncPod(pod, attachments));
  }

  async #syncNode(instance: CloudInstance, node: Json, heartbeat: boolean): Promise<void> {
    const { id, state, nodeName, userData, launchedAtMs } = instance;
    if (state !== "running") {
      this.alive.delete(nodeName);
      if (state === "terminated" && node && !isReady(node)) await this.admin.delete(node);
    } else if (userData && !this.#booted.has(id) && Date.now() >= launchedAtMs + this.bootMs) {
      const settings = joinSettingsOf(userData, this.admin);
      if (settings) await this.boot(instance, settings);
    } else if (node && this.alive.has(nodeName)) {
      if (!isReady(node)) await this.admin.patchStatus(node, { conditions: [readyNow()] });
      if (heartbeat) await this.admin.patch(leaseOf(nodeName), { spec: leaseOf(nodeName).spec });
    }
  }

  async #syncPod(pod: Json, attachments: Json[]): Promise<void> {
    const { metadata, spec, status } = pod;
    const runMs = Number(metadata.annotations?.[RUN_SECONDS]) * 1000;
    if (metadata.deletionTimestamp) {
      await this.awaitContainers(pod, "stop");
      await this.#markVolumes(spec.nodeName, await this.#volumesOf(pod), false);
      await this.admin.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } });
    } else if (status.phase === "Pending") {
      const startMs = Number(metadata.annotations?.[START_SECONDS]) * 1000;
      if (Date.now() < Date.parse(metadata.creationTimestamp) + startMs) return;
      const volumes = await this.#volumesOf(pod);
      const attached = attachments
        .filter((attachment) => attachment.spec.nodeName === spec.nodeName && attachment.status.attached)
        .map((attachment) => attachment.spec.source.persistentVolumeName);
      if (!volumes.every((volume) => attached.includes(volume))) return;
      await this.#markVolumes(spec.nodeName, volumes, true);
      await this.awaitContainers(pod, "start");
      await this.admin.patchStatus(pod, {
        phase: "Running",
        startTime: timestamp(),
        conditions: [condition("Ready", "True")],
        containerStatuses: containersIn(pod, { running: { startedAt: timestamp() } }),
      });
    } else if (status.phase === "Running" && Date.now() >= Date.parse(status.startTime) + runMs) {
      await this.admin.patchStatus(pod, {
        phase: "Succeeded",
        conditions: [condition("Ready", "False", "PodCompleted")],
        containerStatuses: containersIn(pod, { terminated: { exitCode: 0, finishedAt: timestamp() } }),
      });
    }
  }

  async #volumesOf({ metadata: { namespace }, spec }: Json): Promise<string[]> {
    const names: string[] =
      spec.volumes?.flatMap((volume: Json) => volume.persistentVolumeClaim?.claimName ?? []) ?? [];
    const claims = names.map((name) => ({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name, namespace },
    }));
    return (await Promise.all(claims.map(this.admin.get))).map((claim) => claim.spec.volumeName);
  }

  /** The attach-detach controller leaves a volume alone while the node's status lists it. Handles equal names here. */
  async #markVolumes(nodeName: string, volumes: string[], inUse: boolean): Promise<void> {
    if (volumes.length === 0) return;
    const names = volumes.map((volume) => `kubernetes.io/csi/${CSI_DRIVER}^${volume}`);
    const { volumesInUse = [] } = (await this.admin.get(nodeRef(nodeName))).status;
    const others = volumesInUse.filter((name: string) => !names.includes(name));
    await this.admin.patchStatus(nodeRef(nodeName), { volumesInUse: inUse ? [...others, ...names] : others });
  }
}
