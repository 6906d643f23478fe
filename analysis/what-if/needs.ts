import type { State } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isFinished, type Pod } from "../../schemas/objects/pod.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { isOnDrainingNode, isWanted } from "./pods.ts";

/**
 * How long an owner may take to replace a pod. After an eviction it is sure to, but may be throttled or backing off. A
 * ReplicaSet does not back off, and also scales down on nodes that are being drained: its next rise replaces nothing.
 */
const REPLACED_WITHIN_MS = { deleted: 10 * SECOND, evictedReplica: 30 * SECOND, evicted: 6 * MINUTE };

/** A workload's need for one pod, which several pods may have met in turn. */
export interface Need {
  /** The first of them. */
  pod: Pod;
  /** Absent if it was there at the start. */
  fromMs?: number;
  /** When its last pod was deleted and not replaced. */
  untilMs?: number;
  /** Of one that ran to its end: how long it still had to hold a node. */
  holdsMs?: number;
  /** From binding to Ready, and from deletion to gone, where that was seen. */
  startMs?: number;
  stopMs?: number;
  /** Whether a pod of it was seen to become ready. */
  becameReady?: boolean;
  /** Later versions, with other labels or annotations. */
  edits: { atMs: number; pod: Pod }[];
}

interface Vacancy {
  need: Need;
  pod: Pod;
  withinMs: number;
  endsAtMs: number;
}

const ownerKeyOf = ({ namespace, owner }: Pod) => owner && `${owner.kind}/${namespace}/${owner.name}`;

/** A StatefulSet's replacement has the old name and labels too. */
const replaces = (pod: Pod, old: Pod): boolean =>
  sameValue(pod.shape, old.shape) &&
  (pod.owner?.kind !== "StatefulSet" || (pod.name === old.name && sameValue(pod.labels, old.labels)));

const isEdited = (before: Pod, after: Pod): boolean =>
  !sameValue(before.labels, after.labels) ||
  before.doNotDisrupt !== after.doNotDisrupt ||
  before.restartable !== after.restartable ||
  before.surge !== after.surge ||
  before.resetsClock !== after.resetsClock;

/** Tells demand from disruption: a pod that takes the place of a deleted one of its owner's is no new need. */
export class Needs {
  readonly all: Need[] = [];
  /** By the key of the pod that meets it, or that did and is still terminating. */
  readonly #met = new Map<string, Need>();
  readonly #vacancies = new Map<string, Vacancy[]>();
  /** A relist or an import may tell of the new pod before the old, so arrivals wait until the time has moved on. */
  readonly #arrivals = new Map<string, Pod>();
  readonly #stoppingSinceMs = new Map<string, number>();
  /** The keys of pods that have never been ready. One that ran before the recording may only be ready again. */
  readonly #starting = new Set<string>();
  #lastMs: number;

  constructor(
    start: State,
    private readonly sinceMs: number,
  ) {
    this.#lastMs = sinceMs;
    for (const pod of start.pods.values().filter(isWanted)) {
      this.#add(pod, undefined);
      if (pod.status.phase === "Pending") this.#starting.add(keyOf(pod));
    }
  }

  /** Call it once a record has changed a pod. */
  note(state: State, before: Pod | undefined, after: Pod | undefined): void {
    const { nowMs } = state;
    const pod = after ?? before;
    if (!pod) return;
    const key = keyOf(pod);
    const need = this.#met.get(key);
    if (!need) {
      const cameAndWent = !before && isFinished(pod) && (pod.createdAtMs ?? 0) > this.sinceMs;
      const isLive = isWanted(cameAndWent ? { ...pod, status: { phase: "Pending", ready: false } } : pod);
      if (after && (isLive || this.#arrivals.has(key))) this.#arrivals.set(key, after);
      return;
    }
    if (before && after && !before.surged && !after.surged && isEdited(before, after))
      need.edits.push({ atMs: nowMs, pod: after });
    const isWatched = state.facts.writer?.origin !== "import";
    if (after?.status.ready && !before?.status.ready) need.becameReady = true;
    if (after?.status.ready && this.#starting.delete(key)) {
      // Where the pod does not say since when it is ready, a watch shows that, and an import does not.
      const { boundAtMs, readyAtMs = isWatched ? nowMs : undefined } = after.status;
      if (boundAtMs !== undefined && readyAtMs !== undefined) need.startMs ??= Math.max(readyAtMs - boundAtMs, 0);
    }
    // A surge that is undone: the pod takes its need back from its successor, which its ReplicaSet deletes.
    if (before?.surged && after && isWanted(after)) {
      this.#met.delete(key);
      return void this.#arrivals.set(key, after);
    }
    if (before && isWanted(before) && !(after && isWanted(after))) {
      if (after && isFinished(after) && after.status.deletedAtMs === undefined) return this.#finish(need, after, nowMs);
      this.#vacate(need, before, nowMs, isOnDrainingNode(state, before));
    }
    // The kubelet's last deletion has no grace, and moves the pod's deadline back. So only the first one dates the stop.
    const deadlineMs = after?.status.deletedAtMs;
    if (deadlineMs !== undefined && !this.#stoppingSinceMs.has(key))
      this.#stoppingSinceMs.set(key, isWatched ? nowMs : deadlineMs - pod.shape.gracePeriodMs);
    if (!after) this.#release(need, pod, nowMs);
  }

  /** Call it when all the records of one time have been noted. */
  settle(nowMs: number): void {
    for (const pod of this.#arrivals.values()) {
      const ownerKey = ownerKeyOf(pod) ?? "";
      const open = this.#vacancies.get(ownerKey) ?? [];
      while (open[0] && open[0].endsAtMs < nowMs) open.shift();
      const at = open.findIndex((each) => each.endsAtMs >= nowMs && replaces(pod, each.pod));
      const [filled] = at < 0 ? [] : open.splice(at, 1);
      if (open.length === 0) this.#vacancies.delete(ownerKey);
      // A pod's own time is to the second, and tells more only after a gap in the recording.
      const createdAtMs = Math.max((pod.createdAtMs ?? nowMs) + SECOND, this.#lastMs);
      const need = filled?.need ?? this.#add(pod, Math.min(createdAtMs, nowMs));
      need.untilMs = undefined;
      this.#met.set(keyOf(pod), need);
      if (!pod.status.ready) this.#starting.add(keyOf(pod));
      if (isFinished(pod)) this.#finish(need, pod, nowMs);
      else if (!isWanted(pod)) need.untilMs = nowMs;
    }
    this.#arrivals.clear();
    this.#lastMs = Math.max(nowMs, this.sinceMs);
  }

  #add(pod: Pod, fromMs: number | undefined): Need {
    const need = { pod, fromMs, edits: [] };
    this.all.push(need);
    this.#met.set(keyOf(pod), need);
    return need;
  }

  #finish(need: Need, pod: Pod, nowMs: number): void {
    const { boundAtMs = nowMs, finishedAtMs = nowMs } = pod.status;
    const firstBoundMs = need.fromMs === undefined ? need.pod.status.boundAtMs : undefined;
    const doneMs = Math.max(this.sinceMs - (firstBoundMs ?? Infinity), 0);
    need.holdsMs = Math.max(finishedAtMs - boundAtMs - doneMs, 0);
    this.#forget(pod);
  }

  #forget(pod: Pod): void {
    this.#met.delete(keyOf(pod));
    this.#starting.delete(keyOf(pod));
  }

  #vacate(need: Need, pod: Pod, nowMs: number, isEvicted: boolean): void {
    need.untilMs = nowMs;
    const ownerKey = ownerKeyOf(pod);
    if (ownerKey === undefined) return;
    const isReplica = pod.owner?.kind === "ReplicaSet";
    const withinMs = REPLACED_WITHIN_MS[!isEvicted ? "deleted" : isReplica ? "evictedReplica" : "evicted"];
    // Only a ReplicaSet is sure not to wait until the old pod is gone.
    const endsAtMs = isReplica ? nowMs + withinMs : Infinity;
    const open = this.#vacancies.get(ownerKey) ?? [];
    open.push({ need, pod, withinMs, endsAtMs });
    this.#vacancies.set(ownerKey, open);
  }

  #release(need: Need, pod: Pod, nowMs: number): void {
    this.#forget(pod);
    const stoppingSinceMs = this.#stoppingSinceMs.get(keyOf(pod));
    this.#stoppingSinceMs.delete(keyOf(pod));
    if (stoppingSinceMs !== undefined) need.stopMs ??= Math.max(nowMs - stoppingSinceMs, 0);
    const vacancy = this.#vacancies
      .get(ownerKeyOf(pod) ?? "")
      ?.find((each) => each.pod.name === pod.name && each.need === need);
    if (vacancy) vacancy.endsAtMs = Math.min(vacancy.endsAtMs, nowMs + vacancy.withinMs);
  }
}
