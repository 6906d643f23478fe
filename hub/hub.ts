import type { Overrides } from "../analysis/dump-events.ts";
import type { FreezeRequest } from "../schemas/fleet/freeze.ts";
import type { FleetStatus, FreezeStatus, PolicyStatus, RolloutStatus, ShownChange } from "../schemas/fleet/status.ts";
import { InputError } from "../schemas/errors.ts";

/** There is no such cluster, freeze, rollout or permit. */
export class NotFound extends InputError {}
/** The request is sound, but not as things stand. */
export class Conflict extends InputError {}
/** This hub does not hold the fleet log just now, or the write may not have landed. */
export class NotWriting extends Error {}

/** Where a cluster's whole history lies, as `withMoment([location], { cluster, observer })` takes it. */
export interface LogAddress {
  location: string;
  cluster: string;
  observer: boolean;
  kind: "log" | "dump";
  /** Only for a dump. */
  overrides?: Overrides;
  /** For files that no writer reports on. What was read under another revision is out of date. */
  revision?: string | undefined;
}

export interface AuditQuery {
  /** Only entries of earlier records, for the next page. */
  beforeSeq?: number;
  /** 100 by default. The entries of one record are never split, so there may be a few more. */
  limit?: number;
  /** Also each permit's grant and end. */
  permits?: boolean;
}

/**
 * A running hub. `by` is who asks, and goes into the fleet log. A change resolves once it is durable. Bad input throws an
 * `InputError` that names the field. A `document` is YAML or JSON text, or the value that such text stands for.
 */
export interface Hub {
  /** `selector` is as kubectl takes one, and narrows `clusters` and `totals`. */
  status(selector?: string): FleetStatus;
  /** Called, about once a second at most, when the status may have changed. Returns how to stop. */
  subscribe(listener: () => void): () => void;
  /** By a cluster's name or ID. */
  logOf(cluster: string): LogAddress;
  /** The newest first. */
  audit(query?: AuditQuery): Promise<ShownChange[]>;
  /** What `freeze` and `startRollout` would give or throw, with nothing changed. */
  previewFreeze(request: FreezeRequest, by: string): FreezeStatus;
  previewRollout(document: unknown, by: string): RolloutStatus;

  apply(document: unknown, by: string): Promise<PolicyStatus>;
  /** A request that comes twice at once sets one freeze, which both are given. */
  freeze(request: FreezeRequest, by: string): Promise<FreezeStatus>;
  /** Ends one freeze, or without an ID all that are in force, but none that is yet to begin. Gives those that it ended. */
  thaw(id: string | undefined, by: string): Promise<FreezeStatus[]>;
  startRollout(document: unknown, by: string): Promise<RolloutStatus>;
  haltRollout(name: string, by: string, reason?: string): Promise<RolloutStatus>;
  resumeRollout(name: string, by: string): Promise<RolloutStatus>;
  rollBackRollout(name: string, by: string, reason?: string): Promise<RolloutStatus>;
  /** Drops a rollout that is over, so that its classes go by their own selectors again. */
  unpinRollout(name: string, by: string): Promise<void>;
  releasePermit(id: string, by: string): Promise<void>;
  /** Drops a silent cluster and its permits. It comes back if it is heard again. */
  forgetCluster(cluster: string, by: string): Promise<void>;

  close(): Promise<void>;
}

export interface HubOptions {
  /** `kafka://` addresses, log folders, folders of those, exported logs and dumps. */
  sources: readonly string[];
  /** The fleet log's place. By default the first Kafka source, else the folder `kerf.fleet` in the first folder of logs. */
  log?: string;
  /** For the dumps. A log is shown under what it recorded. */
  overrides?: Overrides;
  warn: (message: string) => void;
}
