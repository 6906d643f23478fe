import type { DiscoveryClient } from "../clients/discovery.ts";
import { TEMPLATE_PREFIX } from "../schemas/commands/cloud.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import { MINUTE } from "../schemas/values/time.ts";
import { TAG } from "../schemas/well-known.ts";
import type { ProducerContext } from "./producer.ts";

const LIST_EVERY_MS = 5 * MINUTE;

/** Finds the templates that Kerf made for this cluster, so that none is left behind when a log is lost. */
export async function pollLaunchTemplates(
  discovery: DiscoveryClient,
  { cluster, known }: { cluster: string; known: readonly string[] },
  context: ProducerContext,
): Promise<void> {
  let recorded = known.toSorted();
  for (;;) {
    // Nothing but tidying waits on this list, so a failure only waits for the next round.
    const templates = await discovery.launchTemplatesTagged(TAG.cluster, cluster).catch(() => undefined);
    if (context.signal.aborted) return;
    const names = templates?.flatMap(({ name }) => (name.startsWith(TEMPLATE_PREFIX) ? [name] : [])).sort();
    if (names && !sameValue(names, recorded)) context.emit([{ type: "LaunchTemplatesObserved", data: { names } }]);
    recorded = names ?? recorded;
    if (await hasStoppedAfter(LIST_EVERY_MS, context)) return;
  }
}

async function hasStoppedAfter(ms: number, { clock, signal }: ProducerContext): Promise<boolean> {
  await clock.sleep(ms, signal);
  return signal.aborted;
}
