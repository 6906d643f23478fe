export interface Delivery {
  id: string;
  /** What deletes this delivery of it. */
  receipt: string;
  body: string;
}

/** The interruption queue. A message may come twice, and comes again unless it is deleted. Calls fail with a `CallError`. */
export interface QueueClient {
  /** Waits a while for messages, and hides those that it gives from every other reader. */
  receive(signal: AbortSignal): Promise<Delivery[]>;
  delete(receipts: readonly string[]): Promise<void>;
}
