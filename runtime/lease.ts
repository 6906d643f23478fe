import { z } from "zod";
import { hasCode } from "../clients/call-error.ts";
import type { Ref } from "../clients/kube.ts";
import { messageOf } from "../schemas/errors.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { Environment } from "./environment.ts";

const DURATION_MS = 15 * SECOND;
/** The holder stops this long after it began its last renewal, well before another may take over. */
const HOLDS_MS = 10 * SECOND;
export const RENEW_EVERY_MS = 2 * SECOND;

const Stored = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  spec: z.object({ holderIdentity: z.string().default(""), leaseDurationSeconds: z.int().default(0) }).prefault({}),
});

/** The right to act on a cluster. Expiry is judged by how long a Lease stays unchanged, never by another's clock. */
export class Lease {
  /** Who held it when last read. */
  holder = "";
  #deadlineMs = -Infinity;
  #seen = { version: "", atMs: 0 };
  #hasHeld = false;
  readonly #identity: string;
  readonly #ref: Ref;

  /** `logId` is that of an embedded log which this process has locked. */
  constructor(
    private readonly environment: Pick<Environment, "kube" | "clock" | "logger" | "leaseNamespace" | "processId">,
    private readonly logId: string | undefined,
  ) {
    this.#identity = logId === undefined ? environment.processId : `${logId}_${environment.processId}`;
    this.#ref = { kind: "Lease", namespace: environment.leaseNamespace, name: "kerf" };
  }

  get isHeld(): boolean {
    return this.environment.clock.monotonicMs() < this.#deadlineMs;
  }

  /** Takes or renews the Lease if it may. Returns whether it is held. */
  async claim(): Promise<boolean> {
    const { kube, clock } = this.environment;
    const startedAtMs = clock.monotonicMs();
    const raw = await kube.get(this.#ref);
    const stored = raw === undefined ? undefined : Stored.parse(raw);
    this.holder = stored?.spec.holderIdentity ?? "";
    if (stored && !this.#mayTake(stored)) {
      this.#deadlineMs = -Infinity;
      return false;
    }
    const microTime = new Date(clock.nowMs()).toISOString().replace("Z", "000Z");
    const spec = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: DURATION_MS / SECOND,
      renewTime: microTime,
      ...(this.holder !== this.#identity && { acquireTime: microTime }),
    };
    try {
      const { namespace, name } = this.#ref;
      if (stored) await kube.patch(this.#ref, { metadata: stored.metadata, spec });
      else await kube.create(this.#ref, { metadata: { namespace, name }, spec });
    } catch (error) {
      if (hasCode(error, "Conflict", "AlreadyExists")) return this.isHeld;
      throw error;
    }
    this.#hasHeld = true;
    this.#deadlineMs = startedAtMs + HOLDS_MS;
    return this.isHeld;
  }

  /** Renews until the Lease is lost or `signal` aborts. */
  async keep(signal: AbortSignal): Promise<void> {
    const { clock, logger } = this.environment;
    for (;;) {
      await clock.sleep(RENEW_EVERY_MS, signal);
      if (signal.aborted || !this.isHeld) return;
      await this.claim().catch((error: unknown) =>
        logger.warn({ cause: messageOf(error) }, "Could not renew the Lease"),
      );
    }
  }

  /** Lets another take over at once. Where that fails, the Lease runs out by itself. */
  async release(): Promise<void> {
    const { kube, logger } = this.environment;
    this.#deadlineMs = -Infinity;
    try {
      const { metadata, spec } = Stored.parse(await kube.get(this.#ref));
      if (spec.holderIdentity === this.#identity)
        await kube.patch(this.#ref, { metadata, spec: { holderIdentity: null } });
    } catch (error) {
      logger.warn({ cause: messageOf(error) }, "Could not release the Lease");
    }
  }

  #mayTake({ metadata, spec }: z.infer<typeof Stored>): boolean {
    const nowMs = this.environment.clock.monotonicMs();
    if (metadata.resourceVersion !== this.#seen.version)
      this.#seen = { version: metadata.resourceVersion, atMs: nowMs };
    if (spec.holderIdentity === "" || spec.holderIdentity === this.#identity) return true;
    // The lock shows that this log's last process is dead. Only once, or two copies of a log would take turns for ever.
    if (!this.#hasHeld && this.logId !== undefined && spec.holderIdentity.startsWith(`${this.logId}_`)) return true;
    return nowMs - this.#seen.atMs >= Math.max(spec.leaseDurationSeconds * SECOND, DURATION_MS);
  }
}
