import { memo } from "../../schemas/memo.ts";
import type { Node } from "../../schemas/objects/node.ts";
import { isFinished, type Pod } from "../../schemas/objects/pod.ts";
import { own } from "../../schemas/values/scalars.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { serviceKeyOf } from "../services.ts";
import type { Tables } from "../state.ts";
import type { Host } from "./host.ts";
import { loadOf, type Load } from "./load.ts";
import { PodIndex, workloadKeyOf } from "./pod-index.ts";

type Sources = Pick<Tables, "nodes" | "pods" | "csiNodes">;

interface Entry {
  host: Host;
  load: Load;
}

/** A zone that has a node. */
export interface UsedZone {
  zone: string;
  zoneId: string | undefined;
}

/**
 * The cluster as the scheduling code sees it, kept current as records are folded. It is an index over the tables: a
 * keyframe leaves it out, and it gives the same answers however it was filled. A part that nobody asks for is never built.
 */
export class ClusterModel {
  readonly #tables: Sources;
  /** By node. An entry goes when its node or one of its pods changes, and is made again when it is next read. */
  readonly #entries = new Map<string, Entry>();
  readonly #byLabel = new Map<string, PodIndex>();
  #byWorkload?: PodIndex;
  #byService?: PodIndex;
  #byNamespace?: PodIndex;
  #zones?: readonly UsedZone[];

  constructor(tables: Sources) {
    this.#tables = tables;
    tables.pods.onChange((before, after) => {
      if (before) this.#notePod(before, "remove");
      if (after) this.#notePod(after, "add");
    });
    tables.nodes.onChange((before, after) => {
      this.#entries.delete((before ?? after)?.name ?? "");
      if (before?.labels !== after?.labels) this.#zones = undefined;
    });
    tables.csiNodes.onChange((before, after) => this.#entries.delete((before ?? after)?.name ?? ""));
  }

  /** The same object until the node or its pods change. */
  hostOf(node: Node): Host {
    return memo(this.#entries, node.name, () => {
      const { name, labels, taints, cordoned, allocatable } = node;
      const pods = this.#tables.pods.in(name).filter((pod) => !isFinished(pod));
      const attachLimits = this.#tables.csiNodes.get(name)?.attachLimits ?? {};
      return {
        host: { id: name, name, labels, taints, cordoned, allocatable, attachLimits, pods },
        load: loadOf(pods),
      };
    }).host;
  }

  /** Undefined unless the host is a node of the cluster, with the very pods that the node has. */
  loadOn({ name, pods }: Host): Load | undefined {
    const entry = name === undefined ? undefined : this.#entries.get(name);
    return entry?.host.pods === pods ? entry.load : undefined;
  }

  /** The pods by their value of that label. */
  labelled(key: string): PodIndex {
    return memo(this.#byLabel, key, () => this.#index(({ labels }) => own(labels, key)));
  }

  /** The label keys that have been asked for. */
  get indexedLabels(): string[] {
    return [...this.#byLabel.keys()];
  }

  get byWorkload(): PodIndex {
    return (this.#byWorkload ??= this.#index(workloadKeyOf));
  }

  get byService(): PodIndex {
    return (this.#byService ??= this.#index(serviceKeyOf));
  }

  get byNamespace(): PodIndex {
    return (this.#byNamespace ??= this.#index(({ namespace }) => namespace));
  }

  /** In the order of their names. */
  get zones(): readonly UsedZone[] {
    if (this.#zones) return this.#zones;
    const zoneIds = new Map<string, string | undefined>();
    for (const { labels } of this.#tables.nodes.values()) {
      const zone = labels[LABEL.zone];
      if (zone) zoneIds.set(zone, zoneIds.get(zone) ?? labels[LABEL.zoneId]);
    }
    return (this.#zones = [...zoneIds.keys()].sort().map((zone) => ({ zone, zoneId: zoneIds.get(zone) })));
  }

  #index(valueIn: (pod: Pod) => string | undefined): PodIndex {
    return new PodIndex(valueIn, this.#tables.pods.values());
  }

  #notePod(pod: Pod, change: "add" | "remove"): void {
    if (pod.status.nodeName !== undefined) this.#entries.delete(pod.status.nodeName);
    this.#byWorkload?.[change](pod);
    this.#byService?.[change](pod);
    this.#byNamespace?.[change](pod);
    if (this.#byLabel.size > 0) for (const key in pod.labels) this.#byLabel.get(key)?.[change](pod);
  }
}
