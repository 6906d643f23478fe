import { isPrepaid } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isTerminating } from "../../schemas/objects/pod.ts";
import { isForced, type RepackReason } from "../../schemas/reasons/repack.ts";
import { keep, wait, type Verdict } from "../../schemas/verdicts.ts";
import { podsToEvict } from "../core/evictions.ts";
import { reasonToLeaveAlone } from "../core/ownership.ts";
import { pauseOf } from "../core/pause.ts";
import { machineProtection } from "../core/pods.ts";
import { remembered } from "../core/remembered.ts";
import { CONCERN_OF } from "../core/removal-reasons.ts";
import { podThatStays, tolerantOn } from "../core/tolerant-pods.ts";
import type { Pass } from "../pass.ts";
import { lossOf } from "./restartable.ts";

/** As in Karpenter, a grace period lets drift start past what protects pods, and bounds how long that then holds. */
const passesProtection = ({ claim }: Machine, reason: Pick<RepackReason, "kind">): boolean =>
  isForced(reason) || (reason.kind === "Drifted" && claim?.terminationGracePeriodMs !== undefined);

function shieldOf(pass: Pass, machine: Machine, reason: Pick<RepackReason, "kind">): Verdict | undefined {
  const { pool, node } = machine;
  const leftAlone = reasonToLeaveAlone(pass.state, machine);
  if (leftAlone) return keep(leftAlone);
  const paused = pool && pauseOf(pass.state, pool, CONCERN_OF[reason.kind]);
  if (paused || isForced(reason)) return paused;
  if (node?.doNotDisrupt) return keep({ kind: "DoNotDisrupt" });
  if (passesProtection(machine, reason)) return undefined;

  const protection = machineProtection(pass, machine);
  if (protection) return protection.untilMs === undefined ? keep(protection) : wait(protection, protection.untilMs);
  // Moving a pod that can come straight back may take several evictions, which no saving is worth.
  const staying = reason.kind === "Underutilized" ? tolerantOn(machine)[0] : podThatStays(pass, machine);
  return staying && keep({ kind: "PodStays", pod: keyOf(staying) });
}

/** What outranks a saving, though not drift or expiry. */
function shieldFromPrice(machine: Machine): Verdict | undefined {
  const hold = isPrepaid(machine) ? ({ kind: "Prepaid" } as const) : machine.pods.map(lossOf).find(Boolean);
  return hold && keep(hold);
}

/** Every pass asks this of every node. */
const shieldFromConsolidation = remembered(
  (pass, machine) => shieldOf(pass, machine, { kind: "Underutilized" }) ?? shieldFromPrice(machine),
);

/** What keeps a node's pods from being moved for this reason, for longer than a drain would wait. */
export function blockerOf(pass: Pass, machine: Machine, reason: Pick<RepackReason, "kind">): Verdict | undefined {
  const shield =
    reason.kind === "Underutilized" ? shieldFromConsolidation(pass, machine) : shieldOf(pass, machine, reason);
  if (shield || passesProtection(machine, reason) || !pass.allowances.mayBlockAny(machine.pods)) return shield;
  for (const pod of podsToEvict(pass, machine)) {
    const blocked = isTerminating(pod) ? undefined : pass.allowances.block(pod);
    if (blocked) return keep(blocked);
  }
  return undefined;
}

/** A PDB that allows no eviction just now, which delays the start of a drain. */
export function delayOf(pass: Pass, machine: Machine, reason: Pick<RepackReason, "kind">): Verdict | undefined {
  if (passesProtection(machine, reason) || !pass.allowances.mayHoldAny(machine.pods)) return undefined;
  const hold = podsToEvict(pass, machine)
    .map((pod) => (isTerminating(pod) ? undefined : pass.allowances.hold(pod)))
    .find(Boolean);
  return hold && wait(hold);
}
