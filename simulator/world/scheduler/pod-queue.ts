import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { Heap } from "../../time/heap.ts";
import type { Timer } from "../../time/virtual-time.ts";
import type { Pod } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import type { FilterName } from "./choose.ts";

const LONGEST_BACKOFF_MS = 10 * SECOND;
/** A pod that no event has helped is tried again anyway. */
const LONGEST_WAIT_MS = 5 * MINUTE;

interface Entry {
  uid: string;
  priority: number;
  order: number;
  attempts: number;
  backoffEndsAtMs: number;
}

/** Whether what has happened could change the mind of a filter that turned the pod down. */
export type Hint = (pod: Pod, filter: FilterName | "NoNodes") => boolean;

/** Hands pods to `attempt` one at a time: by priority, then by how long they have waited. */
export class PodQueue {
  readonly #entries = new Map<string, Entry>();
  readonly #active = new Heap<Entry>((a, b) => (a.priority - b.priority || b.order - a.order) > 0);
  readonly #backingOff = new Heap<Entry>(
    (a, b) => (b.backoffEndsAtMs - a.backoffEndsAtMs || a.priority - b.priority || b.order - a.order) > 0,
  );
  readonly #parked = new Map<Entry, { filters: (FilterName | "NoNodes")[]; timeout: Timer }>();
  #cycle: Timer | undefined;
  #queued = 0;
  #pausedUntilMs = -Infinity;

  constructor(
    private readonly cluster: Cluster,
    private readonly attempt: (pod: Pod) => void,
  ) {}

  /** Does nothing for a pod that is already queued, parked or being bound. */
  add({ metadata: { uid }, spec }: Pod): void {
    if (this.#entries.has(uid)) return;
    const entry = { uid, priority: spec.priority ?? 0, order: this.#queued++, attempts: 0, backoffEndsAtMs: 0 };
    this.#entries.set(uid, entry);
    this.#active.push(entry);
    this.#wake();
  }

  forget(uid: string): void {
    const entry = this.#entries.get(uid);
    if (!entry) return;
    this.#entries.delete(uid);
    this.#parked.get(entry)?.timeout.cancel();
    this.#parked.delete(entry);
  }

  /** Sets a pod aside after a failed attempt. */
  park(uid: string, filters: FilterName[]): void {
    const entry = this.#entries.get(uid);
    if (!entry) return;
    const { time } = this.cluster;
    entry.order = this.#queued++;
    entry.backoffEndsAtMs = time.nowMs + Math.min(SECOND * 2 ** entry.attempts++, LONGEST_BACKOFF_MS);
    const timeout = time.after(LONGEST_WAIT_MS, () => this.#unpark(entry));
    this.#parked.set(entry, { filters: filters.length > 0 ? filters : ["NoNodes"], timeout });
  }

  pause(ms: number): void {
    this.#pausedUntilMs = this.cluster.time.nowMs + ms;
  }

  retry(hint: Hint): void {
    for (const [entry, { filters }] of this.#parked) {
      const pod = this.cluster.pods.withUid(entry.uid);
      if (pod && filters.some((filter) => hint(pod, filter))) this.#unpark(entry);
    }
  }

  #unpark(entry: Entry): void {
    this.#parked.get(entry)?.timeout.cancel();
    this.#parked.delete(entry);
    this.#backingOff.push(entry);
    this.#wake();
  }

  #wake(atMs = this.cluster.time.nowMs + this.cluster.settings.scheduleMs): void {
    if (this.#cycle && this.#cycle.atMs <= atMs) return;
    this.#cycle?.cancel();
    this.#cycle = this.cluster.time.at(atMs, () => this.#runCycle());
  }

  #runCycle(): void {
    const { time, settings, pods } = this.cluster;
    this.#cycle = undefined;
    if (time.nowMs < this.#pausedUntilMs) return this.#wake(this.#pausedUntilMs);
    for (let due = this.#backingOff.peek(); due && due.backoffEndsAtMs <= time.nowMs; due = this.#backingOff.peek()) {
      this.#backingOff.pop();
      this.#active.push(due);
    }
    const entry = this.#active.pop() ?? (settings.waitsOutBackoff ? undefined : this.#backingOff.pop());
    const pod = entry && this.#entries.get(entry.uid) === entry ? pods.withUid(entry.uid) : undefined;
    if (pod) this.attempt(pod);
    const waiting = this.#backingOff.peek();
    if (this.#active.peek() || (waiting && !settings.waitsOutBackoff)) this.#wake();
    else if (waiting) this.#wake(waiting.backoffEndsAtMs);
  }
}
