import { expiresAtMs, type Machine } from "../../projections/machines.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import { isForced, type RepackReason } from "../../schemas/reasons/repack.ts";
import { keep, wait, type Verdict } from "../../schemas/verdicts.ts";
import type { Context } from "../core/context.ts";
import { podsToEvict } from "../core/evictions.ts";
import { poolFor } from "../core/standalone.ts";
import type { Budgets } from "./budgets.ts";
import type { PromisedRoom } from "./promised-room.ts";
import type { Verdicts } from "./verdicts.ts";

/** A node's turn in a running repack. */
export interface Turn {
  repack: string;
  /** Whether another of the repack's nodes is being drained. */
  isDraining: boolean;
}

/** The part of the gate that says what each kind of removal must get past. */
export class Removals {
  constructor(
    private readonly context: Context,
    private readonly verdicts: Verdicts,
    private readonly budgets: Budgets,
    private readonly room: PromisedRoom,
  ) {}

  /** Spends what the removal needs, or gives the verdict that holds it. A new kind does not compile until it is here. */
  take(machine: Machine, reason: RemovalReason, turn: Turn | undefined): Verdict | undefined {
    // The first verdict stands, so no voluntary removal overrides a method that has kept the machine.
    const earlier = this.verdicts.on(machine.subject);
    switch (reason.kind) {
      case "Deleted":
      case "Interrupted":
      case "NeverReady":
      case "Orphaned":
      case "Unhealthy":
        return undefined;
      case "Empty":
      case "Unused":
        // A launch that is called off has never been in service, and so disrupts nothing.
        return reason.source === "launch" ? undefined : (earlier ?? this.#takeEmpty(machine));
      case "Drifted":
      case "Expired":
      case "Underutilized":
        return earlier ?? (turn ? this.#takeTurn(machine, reason, turn) : this.#takeAlone(machine, reason));
      case "ScaledDown":
        // A user's scale-down is as their delete. A surplus of Kerf's own making is held as the replacement was.
        if (reason.spare !== "used") return undefined;
        return (
          earlier ??
          this.#takeAlone(machine, { kind: this.context.reached(expiresAtMs(machine)) ? "Expired" : "Drifted" })
        );
    }
  }

  #takeAlone(machine: Machine, reason: Pick<RepackReason, "kind">): Verdict | undefined {
    const pool = poolFor(this.context.state, machine.poolName, machine.claim);
    return this.context.blockers.blockerOf(machine, reason) ?? (pool && this.budgets.take(pool, reason.kind));
  }

  #takeEmpty(machine: Machine): Verdict | undefined {
    // Only DaemonSet pods are left, but a PDB can cover those too.
    const pdb = podsToEvict(this.context, machine)
      .map((pod) => this.context.pdbs.hold(pod))
      .find(Boolean);
    return pdb ? keep(pdb) : machine.pool && this.budgets.take(machine.pool, "Empty");
  }

  #takeTurn(machine: Machine, reason: RepackReason, { repack, isDraining }: Turn): Verdict | undefined {
    const { pool, poolName = "" } = machine;
    if (!pool) return wait({ kind: "Queued", pool: poolName });
    // While the repack drains another node, a PDB at zero is only pacing that drain.
    const hold =
      (isDraining ? undefined : this.context.blockers.delayOf(machine, reason)) ??
      this.budgets.hold(pool, reason.kind, repack);
    const stranded = hold || isForced(reason) ? undefined : this.room.take(machine);
    if (stranded) return wait({ kind: "PodsDoNotFit", pod: keyOf(stranded.pod), rejection: stranded.rejection });
    return hold ?? this.budgets.take(pool, reason.kind, repack);
  }
}
