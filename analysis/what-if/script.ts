/** A recording as the objects and the steps of a simulated world. */
import type { PriceFacts } from "../../projections/cost.ts";
import { keyOf, splitKey } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { find } from "../../simulator/world/api/writes.ts";
import { DEFAULT_SETTINGS, SIM_ANNOTATION } from "../../simulator/world/settings.ts";
import { NEED_ANNOTATION, type Demand } from "../../simulator/world/staging/demand.ts";
import { store } from "../../simulator/world/staging/dump.ts";
import { objectOf } from "../../simulator/world/staging/manifests.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { podAnnotationsOf, podManifest } from "../../simulator/world/staging/restore/pods.ts";
import type { World } from "../../simulator/world/world.ts";
import { missingClasses, withoutKarpenter } from "../staging.ts";
import { idOf } from "./changes.ts";
import type { Need } from "./needs.ts";
import type { Edit, Recording } from "./recording.ts";
import { withUsualTimes } from "./timings.ts";

export interface Setup {
  recording: Recording;
  untilMs: number;
  prices: PriceFacts;
  /** Objects of a dump that go on making pods. */
  cronJobs: readonly unknown[];
  /** Whether the recording goes on from its start, and so says what becomes of each pod. */
  hasHistory: boolean;
}

/** What an arm has in place of what was recorded. */
export interface Rewrite {
  /** By `idOf`: objects that stand for the whole span. */
  applied?: ReadonlyMap<string, Manifest>;
  of(recorded: Manifest): Manifest;
  ofPod?(recorded: Pod): Pod;
}

const secondsOf = (ms: number | undefined) => (ms === undefined ? undefined : `${ms / SECOND}`);

/** The pod takes as long to start, run and stop as it did. */
function manifestFor({ pod, fromMs, holdsMs, startMs, stopMs, becameReady }: Need, id: number): Manifest {
  const isRunning = fromMs === undefined && pod.status.phase === "Running";
  // A pod that is staged as running and unready stays so for good, as do those that replace it.
  const manifest = podManifest(isRunning && becameReady ? { ...pod, status: { ...pod.status, ready: true } } : pod);
  const startsInMs = Math.min(startMs ?? DEFAULT_SETTINGS.podStartMs, holdsMs ?? Infinity);
  const annotations = {
    ...manifest.metadata.annotations,
    [NEED_ANNOTATION]: `${id}`,
    [SIM_ANNOTATION.startSeconds]: secondsOf(startsInMs),
    [SIM_ANNOTATION.runSeconds]: secondsOf(holdsMs && holdsMs - (isRunning ? 0 : startsInMs)),
    [SIM_ANNOTATION.stopSeconds]: secondsOf(stopMs),
  };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

export function needsUnder({ needs }: Recording, changes: Rewrite | undefined): readonly Need[] {
  const ofPod = (pod: Pod) => changes?.ofPod?.(pod) ?? pod;
  return withUsualTimes(needs.all).map((need) => ({
    ...need,
    pod: ofPod(need.pod),
    edits: need.edits.map((edit) => ({ ...edit, pod: ofPod(edit.pod) })),
  }));
}

export function objectsAtStart({ recording, cronJobs }: Setup, needs: readonly Need[], changes?: Rewrite): unknown[] {
  const { start, edits } = recording;
  const needed = new Map(
    needs.flatMap((need, id) => (need.fromMs === undefined ? [[keyOf(need.pod), manifestFor(need, id)]] : [])),
  );
  const held = new Set(start.map(idOf));
  const added = [...(changes?.applied?.values() ?? [])].filter((manifest) => !held.has(idOf(manifest)));
  const objects = [...start, ...added].map((each) =>
    each.kind === "Pod" ? (needed.get(keyOf(each.metadata)) ?? each) : (changes?.of(each) ?? each),
  );
  const later = edits.flatMap(({ kind, manifest }) => (kind === "NodePool" && manifest ? [manifest] : []));
  return [
    ...objects,
    ...missingClasses([...objects, ...later]),
    ...cronJobs.map((each) => changes?.of(each as Manifest) ?? each),
  ].map(withoutKarpenter);
}

export function playEdit(world: World, { kind, key, manifest }: Edit, changes: Rewrite | undefined): void {
  if (changes?.applied?.has(`${kind} ${key}`)) return;
  const ref = { kind, ...splitKey(key) };
  if (!manifest) return find(world.cluster, ref) && world.delete(ref);
  const { status, metadata, ...rest } = changes?.of(manifest) ?? manifest;
  const { name, namespace, labels, annotations } = metadata;
  if (kind.startsWith("PersistentVolume")) store(world.cluster, objectOf(manifest));
  else world.apply(withoutKarpenter({ ...rest, metadata: { name, namespace, labels, annotations } }));
}

export function playNeed(demand: Demand, need: Need, id: number, at: (atMs: number, act: () => void) => void): void {
  const { fromMs, untilMs, edits } = need;
  if (fromMs !== undefined) at(fromMs, () => demand.begin(`${id}`, withoutKarpenter(manifestFor(need, id))));
  for (const { atMs, pod } of edits) {
    const annotations = Object.entries(podAnnotationsOf(pod)).map(([key, value]) => [key, value ?? null] as const);
    at(atMs, () => demand.edit(`${id}`, withoutKarpenter(pod.labels) as Labels, Object.fromEntries(annotations)));
  }
  if (untilMs !== undefined) at(untilMs, () => demand.end(`${id}`));
}
