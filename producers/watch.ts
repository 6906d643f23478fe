import { z } from "zod";
import { unlessAborted } from "../clients/abort.ts";
import { hasCode } from "../clients/call-error.ts";
import type { KubeClient, WatchEvent } from "../clients/kube.ts";
import { messageOf } from "../schemas/errors.ts";
import { KUBE_KINDS } from "../schemas/kube-kinds.ts";
import type { Observation, WatchedKind } from "../schemas/observations.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { Mirror } from "./mirror.ts";
import { SourceHealth } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

const FIRST_BACKOFF_MS = 250;
/** A watch that lasts this long was accepted. Watches are started no more often than this. */
const STEADY_MS = SECOND;

const Versioned = z.object({ metadata: z.object({ resourceVersion: z.string().min(1) }) });

type AnyMirror = Pick<Mirror<WatchedKind>, "kind" | "upsert" | "remove" | "keyOf" | "removeAllBut">;

/** Keeps `mirror` equal to the cluster's objects of its kind, and emits the differences. */
export async function watchKind(kube: KubeClient, mirror: AnyMirror, context: ProducerContext): Promise<void> {
  const health = new SourceHealth(mirror.kind, context);
  while (!context.signal.aborted) {
    const attempt = new AbortController();
    try {
      const resourceVersion = await relist(kube, mirror, context);
      // In an outage lists may work while watches fail, so there a list alone proves nothing.
      if (!health.inOutage) health.synced();
      else {
        void context.clock.sleep(STEADY_MS, attempt.signal).then(() => {
          if (!attempt.signal.aborted) health.synced();
        });
      }
      await follow(kube, mirror, resourceVersion, context);
    } catch (error) {
      health.lost(error, causeOf(mirror.kind, error));
    }
    attempt.abort();
    await health.backOff(FIRST_BACKOFF_MS);
  }
}

/** Returns the version from which to watch. Only a list that reached its end shows what was deleted. */
async function relist(kube: KubeClient, mirror: AnyMirror, context: ProducerContext): Promise<string> {
  const keys = new Set<string>();
  for (let continueToken: string | undefined; ;) {
    const page = await unlessAborted(kube.list(mirror.kind, { continueToken }), context.signal);
    for (const raw of page.items) keys.add(mirror.keyOf(raw));
    emitAny(
      context,
      page.items.flatMap((raw) => mirror.upsert(raw)),
    );
    continueToken = page.continueToken;
    if (!continueToken) {
      emitAny(context, mirror.removeAllBut(keys));
      return page.resourceVersion;
    }
    await unlessAborted(context.drained(), context.signal);
  }
}

async function follow(kube: KubeClient, mirror: AnyMirror, from: string, context: ProducerContext): Promise<void> {
  const { clock, signal } = context;
  let resourceVersion = from;
  const onEvent = ({ type, object }: WatchEvent) => {
    if (signal.aborted) return;
    if (type !== "BOOKMARK") emitAny(context, type === "DELETED" ? mirror.remove(object) : mirror.upsert(object));
    resourceVersion = Versioned.safeParse(object).data?.metadata.resourceVersion ?? resourceVersion;
  };
  while (!signal.aborted) {
    const nextStartMs = clock.monotonicMs() + STEADY_MS;
    await kube.watch(mirror.kind, resourceVersion, onEvent, signal);
    const earlyMs = nextStartMs - clock.monotonicMs();
    if (earlyMs > 0) await clock.sleep(earlyMs, signal);
  }
}

function emitAny(context: ProducerContext, events: readonly Observation[]): void {
  if (events.length > 0) context.emit(events);
}

function causeOf(kind: WatchedKind, error: unknown): string {
  const { plural, apiVersion } = KUBE_KINDS[kind];
  const message = messageOf(error);
  if (hasCode(error, "NotFound")) return `The cluster does not serve ${plural} in ${apiVersion}: its CRD is missing`;
  if (hasCode(error, "Forbidden")) return `Forbidden: Kerf needs to list and watch ${plural}: ${message}`;
  if (hasCode(error, "Expired")) return `The API server no longer has the changes to ${plural} (410 Gone): ${message}`;
  return message;
}
