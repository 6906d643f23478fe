import type { Clock } from "../clients/clock.ts";
import type { Observation } from "../schemas/observations.ts";

/** What every producer is given. A producer runs until `signal` aborts, never throws, and knows time only by `clock`. */
export interface ProducerContext {
  clock: Clock;
  signal: AbortSignal;
  emit(events: readonly Observation[]): void;
  /** Resolves once what was emitted is durable. Awaiting it between the pages of a list bounds memory. */
  drained(): Promise<void>;
}
