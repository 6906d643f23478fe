import { unlessAborted } from "../clients/abort.ts";
import type { QueueClient } from "../clients/queue.ts";
import { SECOND } from "../schemas/values/time.ts";
import { normalizeQueueMessage } from "./normalize/queue-message.ts";
import { SourceHealth } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

const PAUSE_MS = SECOND;

/**
 * Records each message of the interruption queue, and deletes it once that record is durable. Even a receive hides a
 * message from whoever else manages the cluster, so there is none unless `isActing` says so.
 */
export async function receiveInterruptions(
  queue: QueueClient,
  isActing: () => boolean,
  context: ProducerContext,
): Promise<void> {
  const { clock, signal } = context;
  const health = new SourceHealth("InterruptionQueue", context);

  /** Whether there may be more at once. */
  async function takeBatch(): Promise<boolean> {
    if (!isActing()) return false;
    const deliveries = await unlessAborted(queue.receive(signal), signal);
    // What came as Kerf stood down goes back to the queue by itself.
    const isTaken = deliveries.length > 0 && isActing();
    if (isTaken) {
      context.emit(deliveries.map((each) => ({ type: "QueueMessageReceived", data: normalizeQueueMessage(each) })));
      await unlessAborted(context.drained(), signal);
      await unlessAborted(queue.delete(deliveries.map(({ receipt }) => receipt)), signal);
    }
    health.synced();
    return isTaken;
  }

  while (!signal.aborted) {
    try {
      if (!(await takeBatch())) await clock.sleep(PAUSE_MS, signal);
    } catch (error) {
      health.lost(error);
      await health.backOff(PAUSE_MS);
    }
  }
}
