import { needsPermit } from "../../projections/fleet/permits.ts";
import { ordersOf, pinOf } from "../../projections/fleet/pins.ts";
import { isHalted } from "../../projections/fleet/trials.ts";
import { isManaging } from "../../projections/state.ts";
import type { BudgetReason, NodePool } from "../../schemas/objects/node-pool.ts";
import type { Removal } from "../../schemas/removal.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { keep, wait, type Verdict } from "../../schemas/verdicts.ts";
import type { View } from "../core/view.ts";

/** A dated freeze holds this much early, for a cluster whose clock is slow and whose hub is down. */
export const FREEZE_MARGIN_MS = MINUTE;

/** The longest freeze in force. Only the hub ends a freeze, so a fast clock cannot. */
function freezeOf(view: View): Verdict | undefined {
  const [freeze] = (ordersOf(view.state)?.freezes ?? [])
    .filter(({ fromMs }) => fromMs === undefined || view.reached(fromMs - FREEZE_MARGIN_MS))
    .sort((a, b) => (b.untilMs ?? Number.MAX_SAFE_INTEGER) - (a.untilMs ?? Number.MAX_SAFE_INTEGER));
  if (!freeze) return undefined;
  const { id, reason: because, untilMs } = freeze;
  const hold = { kind: "Freeze", freeze: id, because, untilMs } as const;
  return untilMs === undefined ? keep(hold) : wait(hold, untilMs);
}

/** A removal whose taint has not been seen has disturbed nothing yet, so a freeze calls it off. */
export const frozenBeforeDrain = (view: View, { reason, step, taintedAtMs }: Removal): Verdict | undefined =>
  step === "taint" && taintedAtMs === undefined && needsPermit(reason) ? freezeOf(view) : undefined;

/** What the hub's orders allow: its freezes, halted rollouts and permits. */
export class Permits {
  /** Permits not yet taken in this pass, by the repack that they are reserved for. */
  readonly #free = new Map<string | undefined, number>();

  constructor(private readonly view: View) {
    for (const { state, plan } of view.state.facts.fleet?.permits ?? [])
      if (state === "granted" || state === "reserved") this.#free.set(plan, (this.#free.get(plan) ?? 0) + 1);
  }

  /** An order that holds a removal even if it has a permit. */
  stop(pool: NodePool, reason: BudgetReason): Verdict | undefined {
    const { state } = this.view;
    const orders = ordersOf(state);
    if (!orders)
      return isManaging(state) && state.facts.fleet?.join === "required" ? wait({ kind: "AwaitingHub" }) : undefined;
    const frozen = freezeOf(this.view);
    // Anything but the removal of an empty node may launch a replacement, which would run the image in doubt.
    if (frozen || reason === "Empty") return frozen;
    const pin = pinOf(state, pool.template.nodeClassRef.name);
    const trial = pin && orders.trials.find(({ rollout }) => rollout === pin.rollout);
    return trial && isHalted(state, trial)
      ? keep({ kind: "RolloutHalted", rollout: trial.rollout, nodeClass: pin.nodeClass })
      : undefined;
  }

  lack(pool: NodePool, reason: BudgetReason, plan?: string): Verdict | undefined {
    const { limits = [], refusal } = ordersOf(this.view.state) ?? {};
    if (limits.length === 0 || this.#free.get(plan) || this.#free.get(undefined)) return undefined;
    return wait({ kind: "Permit", pool: pool.name, reason, limits, refusal });
  }

  take(plan?: string): void {
    const from = this.#free.get(plan) ? plan : undefined;
    this.#free.set(from, Math.max((this.#free.get(from) ?? 0) - 1, 0));
  }
}
