import { normalize } from "../../producers/normalize/index.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { LogRecord } from "../../schemas/records.ts";
import type { Settings } from "../../schemas/settings.ts";
import type { Sent } from "../faults/process.ts";
import type { World } from "../world/world.ts";

export const INVARIANTS = {
  1: "No pod is evicted against its PDB or do-not-disrupt",
  2: "No disruption starts beyond a budget, and no launch beyond a limit",
  3: "No instance is terminated under a running workload pod",
  4: "No volume is forced off a node whose instance may still run",
  5: "One claim gets at most one instance, and no instance is leaked",
  6: "Nothing is disrupted on a stale or partial view",
  7: "Under a steady workload the cluster settles",
  8: "A log replays to the same decisions",
  intent: "No saving overrides what a user has said",
  progress: "A pending pod that fits a sound pool gets a node in time",
  repair: "No repair terminates a node that answered lately without room and a drain, nor one whose outage is healing",
  service: "No voluntary disruption takes a workload's last ready pod where it could have been spared",
  time: "Kerf decides by the true time, whatever its own clock or its log says",
  liveness: "Nothing is left undone at the end",
  controller: "The controller fails only for a fault outside it",
} as const;
export type Invariant = keyof typeof INVARIANTS;

/** A pass: when its tick left the process and what that knew, and the time that the log gave it. */
export interface Tick extends Sent {
  logAtMs: number;
}

/** What the checks share: the world as it is, and what Kerf could have known when. */
export class Evidence {
  /** The latest time that Kerf's clock has shown the log. */
  logAtMs = 0;
  /** While a call of Kerf's is being served, when it was sent. */
  sentAtMs: number | undefined;
  tick: Tick | undefined;
  /** The removals that the log has open, by instance, with the log's time of their start. */
  readonly removals = new Map<string, number>();
  /** The instances that the log shows as shutting down, or gone. */
  readonly ended = new Set<string>();
  /** When a pass began that decided to disrupt this pod or instance, the latest last. */
  readonly #decided = new Map<string, number[]>();
  readonly #pools = new Map<string, { pool: NodePool; untilMs: number }[]>();

  constructor(
    readonly world: World,
    readonly settings: Settings,
    readonly fail: (invariant: Invariant, message: string) => void,
  ) {
    const { cluster, time, hooks } = world;
    cluster.of("NodePool").onChange(({ before, after, object: { metadata } }) => {
      if (before?.spec === after?.spec && before?.metadata.annotations === after?.metadata.annotations) return;
      const read = after && normalize("NodePool", after);
      // Kerf keeps to the last version that it could read.
      if (read && !read.ok) return;
      const versions = this.#pools.get(metadata.name) ?? [];
      const last = versions.at(-1);
      if (last) last.untilMs = Math.min(last.untilMs, time.nowMs);
      this.#pools.set(metadata.name, read ? [...versions, { pool: read.entity, untilMs: Infinity }] : versions);
    });
    hooks.on("instance", ({ after }) => after.state === "terminated" && this.#decided.delete(after.id));
  }

  /** Every version of a pool that has been in force since then. */
  poolSince(name: string | undefined, sinceMs: number): NodePool[] {
    return (this.#pools.get(name ?? "") ?? []).flatMap(({ pool, untilMs }) => (untilMs >= sinceMs ? pool : []));
  }

  /** When the pass began that ordered the call now being sent or served. */
  decidedAtMs(target: string): number | undefined {
    return this.#decided.get(target)?.findLast((atMs) => atMs <= (this.sentAtMs ?? Infinity));
  }

  note(record: LogRecord, sent: Sent): void {
    if (record.seq === 1) for (const known of [this.removals, this.ended]) known.clear();
    if (record.type === "InstanceObserved" && ["shutting-down", "terminated"].includes(record.data.state))
      this.ended.add(record.data.id);
    this.logAtMs = Math.max(this.logAtMs, record.atMs);
    if (record.type === "Tick") this.tick = { ...sent, logAtMs: record.atMs };
    if (record.type !== "Decision") return;
    const decide = (target: string) =>
      this.#decided.set(target, [...(this.#decided.get(target)?.slice(-20) ?? []), this.tick?.atMs ?? -Infinity]);
    for (const command of record.data.commands) {
      if (command.type === "EvictPod" || command.type === "DeletePod" || command.type === "ForceOutPod")
        decide(command.pod.uid);
      else if (command.type === "SurgePod") decide(command.pod.uid);
      else if (command.type === "TerminateInstance" || command.type === "ForceTermination") decide(command.instanceId);
      else if (command.type === "CompleteRemoval" || command.type === "RollBackRemoval")
        this.removals.delete(command.instanceId);
      else if (command.type === "Disrupt")
        for (const { instanceId } of command.remove) this.removals.set(instanceId, record.atMs);
    }
  }
}
