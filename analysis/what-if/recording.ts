import { poolStampOf } from "../../deciders/methods/drift/stamps.ts";
import { atRealSize } from "../../projections/daemon-sizes.ts";
import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { VolumeClaim } from "../../schemas/objects/volumes.ts";
import type { WatchedKind } from "../../schemas/observations.ts";
import type { Settings } from "../../schemas/settings.ts";
import { canonicalJson } from "../../schemas/values/canonical.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { bufferManifests } from "../../simulator/world/staging/restore/buffers.ts";
import {
  deviceClaimManifest,
  deviceClassManifest,
  deviceTemplateManifest,
} from "../../simulator/world/staging/restore/devices.ts";
import { manifestsOf, namespaceManifest, type Manifest } from "../../simulator/world/staging/restore/index.ts";
import { overlayManifest } from "../../simulator/world/staging/restore/overlays.ts";
import { daemonSetManifest, deploymentManifest, pdbManifest } from "../../simulator/world/staging/restore/pods.ts";
import { poolManifest, withSubnets } from "../../simulator/world/staging/restore/pools.ts";
import {
  storageClassManifest,
  volumeClaimManifest,
  volumeManifest,
} from "../../simulator/world/staging/restore/storage.ts";
import { RecordedClasses } from "./classes.ts";
import { Needs } from "./needs.ts";
import { podKeyOf } from "./pods.ts";
import { ReservationChanges } from "./reservations.ts";
import { Boots } from "./timings.ts";

/** What somebody did to an object other than a pod. Without a manifest they deleted it. */
export interface Edit {
  atMs: number;
  kind: Manifest["kind"];
  key: string;
  manifest?: Manifest;
}

const EDITED_KINDS = new Set<WatchedKind>([
  "NodePool",
  "NodeOverlay",
  "PodDisruptionBudget",
  "DaemonSet",
  "Deployment",
  "CapacityBuffer",
]);

/** Stamped as of the pool that they have now, claims drift when an arm starts with another, as they would on an edit. */
function stampedManifestsOf(state: State): Manifest[] {
  return manifestsOf(state).map((manifest) => {
    const pool = manifest.kind === "NodeClaim" && state.pools.get(manifest.metadata.labels?.[LABEL.nodePool] ?? "");
    if (!pool) return manifest;
    const annotations = { ...poolStampOf(pool, {}), ...manifest.metadata.annotations };
    return { ...manifest, metadata: { ...manifest.metadata, annotations } };
  });
}

const gistOf = ({ metadata: { labels, annotations }, status, ...rest }: Manifest) =>
  canonicalJson([labels, annotations, rest]);

/** A cluster at one time, and what its users then asked of it. Nothing that a controller did is in it. */
export class Recording {
  readonly start: Manifest[];
  readonly settings: Settings;
  readonly needs: Needs;
  readonly edits: Edit[] = [];
  readonly reservations: ReservationChanges;
  readonly boots = new Boots();
  /** Nodes that fell ill or that AWS took. They have no counterpart in a simulation. */
  readonly casualties = new Set<string>();
  hasSettingsChanged = false;
  readonly #gists = new Map<string, string>();
  readonly #classes: RecordedClasses;
  readonly #newClaims = new Map<string, number>();

  constructor(
    state: State,
    readonly sinceMs: number,
  ) {
    this.start = stampedManifestsOf(state);
    this.settings = state.facts.settings;
    this.needs = new Needs(state, sinceMs);
    this.reservations = new ReservationChanges(state);
    for (const each of this.start)
      if (each.kind !== "Pod") this.#gists.set(`${each.kind}/${keyOf(each.metadata)}`, gistOf(each));
    this.#classes = new RecordedClasses(state);
  }

  /** Has `fold` fold the record into `state`. */
  note(state: State, record: Foldable, fold: () => void): void {
    if (record.atMs > state.nowMs) this.settle(state);
    const podKey = podKeyOf(record);
    const before = podKey === undefined ? undefined : state.pods.get(podKey);
    if (record.type === "SettingsChanged")
      this.hasSettingsChanged ||= canonicalJson(record.data) !== canonicalJson(this.settings);
    if (record.type === "Decision")
      for (const { subjects, verdict } of record.data.verdicts)
        if (verdict.reason.kind === "Interrupted" || verdict.reason.kind === "Unhealthy")
          for (const { kind, name } of subjects) if (kind === "Node") this.casualties.add(name);
    fold();
    this.boots.note(state, record);
    if (podKey !== undefined) this.needs.note(state, before, state.pods.get(podKey));
    else this.#noteEdit(state, record);
  }

  /** Call it when all the records of one time have been noted. */
  settle(state: State): void {
    this.needs.settle(state.nowMs);
    for (const [key, atMs] of this.#newClaims) {
      const claim = state.volumeClaims.get(key);
      if (claim && !this.#addClaim(state, claim, atMs)) continue;
      this.#newClaims.delete(key);
    }
  }

  /** A volume that its class can make is made again, where the pod then lands. Any other is awaited and copied. */
  #addClaim(state: State, claim: VolumeClaim, atMs: number): boolean {
    const driver = state.storageClasses.get(claim.storageClassName ?? "")?.driver;
    const volume = state.volumes.get(claim.volumeName ?? "");
    if (volume) this.#edit(atMs, volumeManifest(volume, claim));
    else if (driver === undefined || driver === "kubernetes.io/no-provisioner") return false;
    this.#edit(atMs, volumeClaimManifest(volume ? claim : { ...claim, phase: "Pending", volumeName: undefined }));
    return true;
  }

  #noteEdit(state: State, { type, data, atMs }: Foldable): void {
    if (type === "NodePoolObserved") this.#edit(atMs, poolManifest(data));
    if (type === "NodeOverlayObserved") this.#edit(atMs, overlayManifest(data));
    if (type === "PodDisruptionBudgetObserved") this.#edit(atMs, pdbManifest(data));
    if (type === "DaemonSetObserved") this.#edit(atMs, daemonSetManifest(atRealSize(state, data)));
    if (type === "DeploymentObserved") this.#edit(atMs, deploymentManifest(data));
    const bufferKey = type === "BufferTargetObserved" ? data.buffer : type === "CapacityBufferObserved" && keyOf(data);
    const buffer = bufferKey && state.buffers.get(bufferKey);
    if (buffer) for (const manifest of bufferManifests(state, buffer)) this.#edit(atMs, manifest);
    if (type === "DeviceClassObserved") this.#edit(atMs, deviceClassManifest(data));
    if (type === "ResourceClaimTemplateObserved") this.#edit(atMs, deviceTemplateManifest(data));
    if (type === "ResourceClaimObserved" && data.owner === undefined) this.#edit(atMs, deviceClaimManifest(data));
    if (type === "NamespaceObserved") this.#edit(atMs, namespaceManifest(data));
    if (type === "StorageClassObserved") this.#edit(atMs, storageClassManifest(data));
    if (type === "PersistentVolumeClaimObserved" && !this.#gists.has(`PersistentVolumeClaim/${keyOf(data)}`))
      this.#newClaims.set(keyOf(data), this.#newClaims.get(keyOf(data)) ?? atMs);
    if (type === "EC2NodeClassObserved" || type === "ClassResolved") this.#noteClass(state, data.name, atMs);
    if (type === "ObjectRemoved" && EDITED_KINDS.has(data.kind) && this.#gists.delete(`${data.kind}/${data.key}`))
      this.edits.push({ atMs, ...data });
  }

  /** A class had its subnets before the log learned of them. Without them, an arm would launch in any zone, and drift. */
  #noteClass(state: State, name: string, atMs: number): void {
    this.reservations.note(state);
    const { manifest, firstSubnets } = this.#classes.note(state, name);
    if (firstSubnets)
      for (const earlier of [...this.start, ...this.edits.map((edit) => edit.manifest)])
        if (earlier?.kind === manifest.kind && earlier.metadata.name === name)
          Object.assign(earlier, withSubnets(earlier, firstSubnets));
    this.#edit(atMs, manifest);
  }

  #edit(atMs: number, manifest: Manifest): void {
    const { kind, metadata } = manifest;
    const [key, gist] = [keyOf(metadata), gistOf(manifest)];
    if (this.#gists.get(`${kind}/${key}`) === gist) return;
    this.#gists.set(`${kind}/${key}`, gist);
    this.edits.push({ atMs, kind, key, manifest });
  }
}
