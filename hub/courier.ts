import type { Clock } from "../clients/clock.ts";
import { messageOf } from "../schemas/errors.ts";
import type { Orders } from "../schemas/fleet/orders.ts";
import { SECOND } from "../schemas/values/time.ts";
import { ordersFor } from "./deciders/orders.ts";
import type { FleetState } from "./log/state.ts";
import type { Heard } from "./roster.ts";

const RESEND_AFTER_MS = 10 * SECOND;

interface Issued {
  body: string;
  orders: Orders;
  sentAtMs: number;
}

/** Gets each cluster its orders, and sends them again until its summary shows that its log has them. */
export class Courier {
  /** By cluster: why the last could not be sent. */
  readonly failures = new Map<string, string>();
  readonly #issued = new Map<string, Issued>();
  readonly #sending = new Set<string>();
  #seq = -1;

  constructor(private readonly clock: Clock) {}

  /** `state` must be durable, and the hub its log's writer. */
  deliver(state: FleetState, heard: ReadonlyMap<string, Heard>): void {
    if (!state.facts.isInCharge) return;
    if (state.seq !== this.#seq) this.#issue(state);
    for (const [id, issued] of this.#issued) {
      const to = heard.get(id);
      if (!to || this.#sending.has(id)) continue;
      const { fleet, seq = 0 } = to.summary.report?.orders ?? {};
      // A silent cluster finds them waiting when it comes back.
      const isMissed =
        (fleet !== issued.orders.fleet || seq < issued.orders.seq) &&
        (to.atMs > issued.sentAtMs || this.failures.has(id));
      if (isMissed && this.clock.monotonicMs() - issued.sentAtMs >= RESEND_AFTER_MS) void this.#send(to, issued);
    }
  }

  #issue(state: FleetState): void {
    this.#seq = state.seq;
    for (const id of this.#issued.keys()) if (!state.members.has(id)) this.#issued.delete(id);
    for (const member of state.members.values()) {
      const orders = ordersFor(state, member);
      const body = JSON.stringify(orders);
      if (body !== this.#issued.get(member.id)?.body)
        this.#issued.set(member.id, { body, orders: { ...orders, seq: state.seq }, sentAtMs: -Infinity });
    }
  }

  async #send(to: Heard, issued: Issued): Promise<void> {
    issued.sentAtMs = this.clock.monotonicMs();
    this.#sending.add(to.id);
    try {
      await to.downlink.send(to, to.id, JSON.stringify(issued.orders));
      this.failures.delete(to.id);
    } catch (error) {
      this.failures.set(to.id, messageOf(error));
    } finally {
      this.#sending.delete(to.id);
    }
  }
}
