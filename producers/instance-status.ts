import { unlessAborted } from "../clients/abort.ts";
import type { InstanceStatusClient } from "../clients/instance-status.ts";
import type { InstanceStatus } from "../schemas/interruption.ts";
import { MINUTE } from "../schemas/values/time.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import { SourceHealth } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

const POLL_EVERY_MS = MINUTE;

export interface StatusPollOptions {
  /** What the log already holds. */
  known: readonly InstanceStatus[];
  isOurs: (instanceId: string) => boolean;
}

/** Records each change to the status checks and scheduled events of the cluster's instances. */
export async function pollInstanceStatus(
  client: InstanceStatusClient,
  { known, isOurs }: StatusPollOptions,
  context: ProducerContext,
): Promise<void> {
  const { clock, signal } = context;
  const health = new SourceHealth("InstanceStatus", context);
  let recorded = new Map(known.map((status) => [status.id, status]));
  while (!signal.aborted) {
    try {
      const troubled = (await unlessAborted(client.troubled(), signal)).filter(({ id }) => isOurs(id));
      const current = new Map(troubled.map((status) => [status.id, status]));
      const changed = troubled.filter((status) => !sameValue(recorded.get(status.id), status));
      const mended = [...recorded.keys()]
        .filter((id) => !current.has(id))
        .map((id) => ({ id, impaired: [], events: [] }));
      context.emit([...changed, ...mended].map((data) => ({ type: "InstanceStatusObserved", data })));
      recorded = current;
      health.synced();
    } catch (error) {
      health.lost(error);
    }
    await clock.sleep(POLL_EVERY_MS, signal);
  }
}
