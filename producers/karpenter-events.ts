import { unlessAborted } from "../clients/abort.ts";
import { hasCode } from "../clients/call-error.ts";
import type { KubeClient, WatchEvent } from "../clients/kube.ts";
import { messageOf } from "../schemas/errors.ts";
import { KARPENTER_EVENTS, type KarpenterEvent } from "../schemas/karpenter-event.ts";
import type { Observation } from "../schemas/observations.ts";
import { HOUR, SECOND } from "../schemas/values/time.ts";
import { karpenterEventOf } from "./normalize/karpenter-event.ts";
import { textAt } from "./normalize/raw.ts";
import { SourceHealth } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

/** Karpenter repeats what still holds every few minutes. Once an hour shows that it does. */
const REPEAT_AFTER_MS = HOUR;
const MOST_REMEMBERED = 100_000;
/** To list Events the API server reads them all, whatever the selector. */
const RELIST_AFTER_MS = 30 * SECOND;

/** Picks the Events that say something new. */
export class KarpenterNews {
  /** By object and reason, the least recent first. */
  readonly #said = new Map<string, Pick<KarpenterEvent, "message" | "saidAtMs">>();

  /** The log already holds what was said up to `recordedUntilMs`. */
  constructor(private readonly recordedUntilMs = -Infinity) {}

  /** Oldest first, so that a log that ends among them lacks only later ones. */
  among(events: readonly KarpenterEvent[]): Observation[] {
    return events
      .toSorted((a, b) => a.saidAtMs - b.saidAtMs)
      .filter((event) => this.#isNew(event) && event.saidAtMs > this.recordedUntilMs)
      .map((data) => ({ type: "KarpenterEventObserved", data }));
  }

  #isNew({ subject, reason, message, saidAtMs }: KarpenterEvent): boolean {
    const key = `${subject.kind} ${subject.name} ${reason}`;
    const last = this.#said.get(key);
    if (last && saidAtMs < last.saidAtMs + (last.message === message ? REPEAT_AFTER_MS : 0)) return false;
    this.#said.delete(key);
    this.#said.set(key, { message, saidAtMs });
    const [oldest] = this.#said.size > MOST_REMEMBERED ? this.#said.keys() : [];
    if (oldest !== undefined) this.#said.delete(oldest);
    return true;
  }
}

async function listEvents(kube: KubeClient, signal: AbortSignal) {
  const events: KarpenterEvent[] = [];
  for (let continueToken: string | undefined; ;) {
    const page = await unlessAborted(kube.list("Event", { fieldSelector: KARPENTER_EVENTS, continueToken }), signal);
    events.push(...page.items.flatMap((raw) => karpenterEventOf(raw) ?? []));
    continueToken = page.continueToken;
    if (!continueToken) return { events, resourceVersion: page.resourceVersion };
  }
}

/** Records what Karpenter says. It is no part of the view, so without it Kerf advises as ever. */
export async function watchKarpenterEvents(
  kube: KubeClient,
  recordedUntilMs: number | undefined,
  context: ProducerContext,
): Promise<void> {
  const { clock, signal } = context;
  const health = new SourceHealth("KarpenterEvents", context);
  const news = new KarpenterNews(recordedUntilMs);
  function record(events: KarpenterEvent[]): void {
    const fresh = news.among(events);
    if (fresh.length > 0 && !signal.aborted) context.emit(fresh);
  }

  async function follow(resourceVersion: string): Promise<void> {
    const onEvent = ({ type, object }: WatchEvent) => {
      const event = type === "DELETED" ? undefined : karpenterEventOf(object);
      if (event) record([event]);
      resourceVersion = textAt(object, "metadata", "resourceVersion") ?? resourceVersion;
    };
    while (!signal.aborted) {
      await kube.watch("Event", resourceVersion, onEvent, signal, KARPENTER_EVENTS);
      health.synced();
      await clock.sleep(SECOND, signal);
    }
  }

  while (!signal.aborted) {
    try {
      const { events, resourceVersion } = await listEvents(kube, signal);
      record(events);
      // After a failure only a watch that ran its course shows that it is over.
      if (!health.inOutage) health.synced();
      await follow(resourceVersion);
    } catch (error) {
      // A quiet watch may outlive its version. That is no outage, as a new list misses nothing.
      if (hasCode(error, "Expired")) await clock.sleep(RELIST_AFTER_MS, signal);
      else {
        const advice = hasCode(error, "Forbidden")
          ? "To record Karpenter's Events, Kerf needs to list and watch events: "
          : "";
        health.lost(error, advice + messageOf(error));
        await Promise.all([health.backOff(SECOND), clock.sleep(RELIST_AFTER_MS, signal)]);
      }
    }
  }
}
