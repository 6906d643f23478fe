import { EventEmitter } from "node:events";
import { KUBE_KINDS } from "../../schemas/kube-kinds.ts";
import { own } from "../../schemas/values/scalars.ts";
import { formatTime, wholeSeconds } from "../../schemas/values/time.ts";
import type { Random } from "../random.ts";
import type { VirtualTime } from "../time/virtual-time.ts";
import { WorkQueue } from "../time/work-queue.ts";
import { controllerOf } from "./api/facts.ts";
import type { LabelSelector, Meta } from "./api/fields.ts";
import { selects } from "./api/matching.ts";
import type { Kinds, KubeObject, Pod } from "./api/objects.ts";
import { Table } from "./api/table.ts";
import type { WorldEvents } from "./events.ts";
import type { WorldSettings } from "./settings.ts";

const API_VERSIONS: Record<string, { apiVersion: string; namespaced: boolean }> = {
  ...KUBE_KINDS,
  Job: { apiVersion: "batch/v1", namespaced: true },
  CronJob: { apiVersion: "batch/v1", namespaced: true },
  Service: { apiVersion: "v1", namespaced: true },
  CSIDriver: { apiVersion: "storage.k8s.io/v1", namespaced: false },
};

/** Undefined for a kind that the world knows nothing of. */
export const apiOf = (kind: string) => own(API_VERSIONS, kind);

/** What every part of the world shares: time, chance, settings, hooks, and the stored objects with their indexes. */
export class Cluster {
  readonly hooks = new EventEmitter<WorldEvents>().setMaxListeners(0);
  readonly #tables = new Map<string, Table<KubeObject>>();
  #version = 0;
  #stamp = { atMs: NaN, text: "" };

  readonly pods = this.of("Pod");
  readonly nodes = this.of("Node");
  readonly budgets = this.of("PodDisruptionBudget");
  readonly claims = this.of("PersistentVolumeClaim");
  readonly volumes = this.of("PersistentVolume");
  readonly attachments = this.of("VolumeAttachment");

  readonly podsOn = this.pods.indexBy((pod) => pod.spec.nodeName);
  /** By the UID of their controller. */
  readonly podsOf = this.pods.indexBy((pod) => controllerOf(pod)?.uid);
  /** By the UID of their Deployment, oldest first. */
  readonly replicaSetsOf = this.of("ReplicaSet").indexBy((set) => controllerOf(set)?.uid);
  readonly budgetsIn = this.budgets.indexBy((budget) => budget.metadata.namespace);
  readonly attachmentsOf = this.attachments.indexBy(({ spec }) => spec.source.persistentVolumeName);
  readonly slicesOn = this.of("ResourceSlice").indexBy(({ spec }) => spec.nodeName);
  /** By the UID of the pod that they were made for. */
  readonly deviceClaimsOf = this.of("ResourceClaim").indexBy((claim) => controllerOf(claim)?.uid);
  /** The claims that have a device, by `driver/pool/device`. */
  readonly holdersOf = this.of("ResourceClaim").index(
    ({ status }) => status.allocation,
    ({ status }) =>
      status.allocation?.devices.results.map(({ driver, pool, device }) => `${driver}/${pool}/${device}`) ?? [],
  );
  readonly #podsIn = this.pods.indexBy((pod) => pod.metadata.namespace);
  readonly #podsLabelled = this.pods.index(
    (pod) => pod.metadata.labels,
    ({ metadata }) =>
      Object.entries(metadata.labels).map(([key, value]) => `${metadata.namespace ?? ""} ${key}=${value}`),
  );

  /** How many pods each owner that is missing from a dump should have, by its UID. */
  readonly standIns = new Map<string, number>();

  constructor(
    readonly time: VirtualTime,
    readonly random: Random,
    readonly settings: WorldSettings,
  ) {}

  get version(): number {
    return this.#version;
  }

  /** As Kubernetes writes times. */
  get now(): string {
    const atMs = wholeSeconds(this.time.nowMs);
    if (atMs !== this.#stamp.atMs) this.#stamp = { atMs, text: formatTime(atMs) };
    return this.#stamp.text;
  }

  table(kind: string): Table<KubeObject> {
    let table = this.#tables.get(kind);
    if (!table) {
      table = new Table(
        kind,
        apiOf(kind)?.apiVersion ?? "v1",
        () => `${++this.#version}`,
        ({ before, after, by }) => this.hooks.emit("change", { kind, before, after, by }),
      );
      this.#tables.set(kind, table);
    }
    return table;
  }

  /** Everything that comes from outside passes its kind's schema before it is stored. */
  of<Kind extends keyof Kinds>(kind: Kind): Table<Kinds[Kind]> {
    return this.table(kind) as unknown as Table<Kinds[Kind]>;
  }

  tables(): Table<KubeObject>[] {
    return [...this.#tables.values()];
  }

  /** The metadata of an object that is made now. */
  newMeta(given: Partial<Meta> & { name: string }): Meta {
    const uid = this.random.stream("uids").uuid();
    return { labels: {}, ...given, uid, creationTimestamp: this.now, generation: 1 };
  }

  freeName(kind: string, prefix: string, namespace?: string): string {
    for (;;) {
      const name = prefix + this.random.stream("names").text(5, "bcdfghjklmnpqrstvwxz2456789");
      if (!this.table(kind).get(name, namespace)) return name;
    }
  }

  podsSelected(namespace = "", selector: LabelSelector | undefined): Pod[] {
    if (!selector) return [];
    const [label] = Object.entries(selector.matchLabels ?? {});
    const among = selector.matchExpressions?.find(({ operator }) => operator === "In");
    const labelled = (key: string, value: string) => this.#podsLabelled(`${namespace} ${key}=${value}`);
    const candidates = label
      ? labelled(...label)
      : among
        ? [...new Set(among.values)].flatMap((value) => labelled(among.key, value))
        : this.#podsIn(namespace);
    return candidates.filter((pod) => selects(selector, pod.metadata.labels));
  }

  queue(work: (key: string) => void, delayMs = () => this.settings.controllerMs): WorkQueue {
    return new WorkQueue(this.time, delayMs, work);
  }

  /** Calls `reconcile` soon after each change to an object of `table`, and for the UIDs added to the queue. */
  control<T extends KubeObject>(table: Table<T>, reconcile: (object: T) => void): WorkQueue {
    const queue = this.queue((uid) => {
      const object = table.withUid(uid);
      if (object) reconcile(object);
    });
    table.onChange(({ after }) => queue.add(after?.metadata.uid));
    return queue;
  }
}
