import { z } from "zod";
import { hasCode } from "../clients/call-error.ts";
import type { Ref } from "../clients/kube.ts";
import { messageOf } from "../schemas/errors.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { Environment } from "./environment.ts";

const DURATION_MS = 15 * SECOND;
/** The holder stops this long after it began its last renewal, well before another may take over. */
const HOLDS_MS = 10 * SECOND;
/** After a longer silence a holder starts over even if nobody took its place, since its watches may have broken. */
const RESUMES_WITHIN_MS = 20 * SECOND;
export const RENEW_EVERY_MS = 2 * SECOND;

const Stored = z.object({
  metadata: z.object({ resourceVersion: z.string(), annotations: z.record(z.string(), z.string()).default({}) }),
  spec: z
    .object({
      holderIdentity: z.string().default(""),
      leaseDurationSeconds: z.int().default(0),
      leaseTransitions: z.int().default(0),
    })
    .prefault({}),
});
type Stored = z.infer<typeof Stored>;

/** Annotations to set, or with null to remove. */
export type Notes = Record<string, string | null>;

export class LeaseLost extends Error {
  override name = "LeaseLost";
}

/** The right to act on a cluster. Expiry is judged by how long a Lease stays unchanged, never by another's clock. */
export class Lease {
  /** Who held it when last read. */
  holder = "";
  /** Its annotations when last read: what holders pass on to each other where no log can carry it. */
  notes: Readonly<Record<string, string>> = {};
  /** When another process was last seen to renew or release it. */
  rivalSeenAtMs = -Infinity;
  /** Set by a holder that knows all that was done. Cleared once another is found to have held it since. */
  isUnbroken = false;
  /** When a hold that had run out was last extended. */
  resumedAtMs = -Infinity;
  #deadlineMs = -Infinity;
  #seen = { version: "", atMs: 0 };
  /** Its count of transitions when this process last held it. */
  #transitions: number | undefined;
  #turn: Promise<unknown> = Promise.resolve();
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

  /** How long a standby should wait before it tries again: no longer than until the Lease runs out. */
  get retryInMs(): number {
    const leftMs = this.#seen.atMs + DURATION_MS - this.environment.clock.monotonicMs();
    return this.holder !== "" && leftMs > 0 ? Math.min(Math.ceil(leftMs), RENEW_EVERY_MS) : RENEW_EVERY_MS;
  }

  /** Only reads it. */
  async look(): Promise<void> {
    await this.#inTurn(() => this.#read());
  }

  /** Takes the Lease if it may. Returns whether it is held. */
  claim(): Promise<boolean> {
    return this.#write((stored) => !stored || this.#mayTake(stored)).then(() => this.isHeld);
  }

  /** Extends a hold, even one that has just run out, unless the Lease has had another holder since. */
  async #renew(notes?: Notes): Promise<boolean> {
    const isRecent = () => this.environment.clock.monotonicMs() < this.#deadlineMs + RESUMES_WITHIN_MS;
    const isWritten = await this.#write(
      (stored) => stored?.spec.holderIdentity === this.#identity && isRecent(),
      notes,
    );
    return isWritten && this.isHeld;
  }

  /** Resolves only if it is held. A long pass or a busy machine can let it run out, though nobody has taken it. */
  async confirm(): Promise<void> {
    if (!this.isHeld) await this.annotate();
  }

  /** Resolves only once the notes are stored. */
  async annotate(notes?: Notes): Promise<void> {
    const isStored = await this.#renew(notes).catch((error: unknown) => {
      throw new LeaseLost(`The Lease could not be written: ${messageOf(error)}`);
    });
    if (!isStored) throw new LeaseLost("The Lease is lost");
  }

  /** Renews until the Lease is lost or `signal` aborts. `notes` gives what it should carry. */
  async keep(signal: AbortSignal, notes?: () => Notes | undefined): Promise<void> {
    const { clock, logger } = this.environment;
    for (;;) {
      await clock.sleep(RENEW_EVERY_MS, signal);
      if (signal.aborted) return;
      await this.#renew(notes?.()).catch((error: unknown) =>
        logger.warn({ cause: messageOf(error) }, "Could not renew the Lease"),
      );
      if (this.#deadlineMs === -Infinity) return;
    }
  }

  /** Lets another take over at once. Where that fails, the Lease runs out by itself. */
  async release(): Promise<void> {
    const { kube, logger } = this.environment;
    await this.#inTurn(async () => {
      this.#deadlineMs = -Infinity;
      const stored = await this.#read();
      if (stored?.spec.holderIdentity !== this.#identity) return;
      const metadata = { resourceVersion: stored.metadata.resourceVersion };
      await kube.patch(this.#ref, { metadata, spec: { holderIdentity: null } });
    }).catch((error: unknown) => logger.warn({ cause: messageOf(error) }, "Could not release the Lease"));
  }

  /** One exchange at a time, or a renewal and a note would be in conflict. */
  #inTurn<T>(exchange: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(exchange);
    this.#turn = result.catch(() => undefined);
    return result;
  }

  async #read(): Promise<Stored | undefined> {
    const raw = await this.environment.kube.get(this.#ref);
    const stored = raw === undefined ? undefined : Stored.parse(raw);
    this.holder = stored?.spec.holderIdentity ?? "";
    this.notes = stored?.metadata.annotations ?? {};
    if (!stored || stored.metadata.resourceVersion === this.#seen.version) return stored;
    const atMs = this.environment.clock.monotonicMs();
    if (this.#seen.version && stored.spec.leaseTransitions !== this.#transitions) this.rivalSeenAtMs = atMs;
    this.#seen = { version: stored.metadata.resourceVersion, atMs };
    return stored;
  }

  /** Returns whether it was written. */
  #write(isAllowed: (stored: Stored | undefined) => boolean, annotations?: Notes): Promise<boolean> {
    const { kube, clock } = this.environment;
    return this.#inTurn(async () => {
      const startedAtMs = clock.monotonicMs();
      const stored = await this.#read();
      if (!isAllowed(stored)) {
        this.#deadlineMs = -Infinity;
        return false;
      }
      const isNew = this.holder !== this.#identity;
      const microTime = new Date(clock.nowMs()).toISOString().replace("Z", "000Z");
      const leaseTransitions = stored ? stored.spec.leaseTransitions + Number(isNew) : 0;
      const spec = {
        holderIdentity: this.#identity,
        leaseDurationSeconds: DURATION_MS / SECOND,
        renewTime: microTime,
        ...(isNew && { acquireTime: microTime, leaseTransitions }),
      };
      const { namespace, name } = this.#ref;
      const metadata = { resourceVersion: stored?.metadata.resourceVersion, ...(annotations && { annotations }) };
      try {
        const written = await (stored
          ? kube.patch(this.#ref, { metadata, spec })
          : kube.create(this.#ref, { metadata: { namespace, name }, spec }));
        this.notes = Stored.parse(written).metadata.annotations;
      } catch (error) {
        if (hasCode(error, "Conflict", "AlreadyExists")) return false;
        throw error;
      }
      if (isNew) this.isUnbroken &&= stored !== undefined && stored.spec.leaseTransitions === this.#transitions;
      if (this.#deadlineMs > -Infinity && !this.isHeld) this.resumedAtMs = clock.monotonicMs();
      this.#transitions = leaseTransitions;
      this.#deadlineMs = startedAtMs + HOLDS_MS;
      return true;
    });
  }

  #mayTake({ spec }: Stored): boolean {
    if (spec.holderIdentity === "" || spec.holderIdentity === this.#identity) return true;
    // The lock shows that this log's last process is dead. Only once, or two copies of a log would take turns for ever.
    const hasHeld = this.#transitions !== undefined;
    if (!hasHeld && this.logId !== undefined && spec.holderIdentity.startsWith(`${this.logId}_`)) return true;
    const silentMs = this.environment.clock.monotonicMs() - this.#seen.atMs;
    return silentMs >= Math.max(spec.leaseDurationSeconds * SECOND, DURATION_MS);
  }
}
