import { isDeleting, type Machine } from "../../../projections/machines.ts";
import { failuresOf, illnessesOf } from "../../../projections/repair.ts";
import type { BreakerCount, Sickness } from "../../../schemas/reasons/repair.ts";
import { HEALED_AFTER_MS, isStatusCheck } from "../../../schemas/repair.ts";
import { HOUR } from "../../../schemas/values/time.ts";
import { keep, wait, type Verdict } from "../../../schemas/verdicts.ts";
import { ANNOTATION } from "../../../schemas/well-known.ts";
import { judgeEmptiness } from "../../core/emptiness.ts";
import { isTerminationSent } from "../../core/instances.ts";
import { invalid, missingPartOf, reasonToLeaveAlone } from "../../core/ownership.ts";
import { pauseOf } from "../../core/pause.ts";
import type { Pass } from "../../pass.ts";
import { RepairBreaker } from "./breaker.ts";
import { dueAtMs, hasStarted, isBlipping, isRepairOn, sicknessOf } from "./clock.ts";
import { Outages, reconnectedByMs } from "./outages.ts";

/** What now speaks against a repair that is under way. */
export function objectionToRepair(pass: Pass, machine: Machine, opened: Sickness | undefined): Verdict | undefined {
  const { state } = pass;
  const { node } = machine;
  const cancel = (because: "recovered" | "setting") => wait({ kind: "RepairCancelled", because });
  if (!isRepairOn(state, machine)) return cancel("setting");
  const sickness = sicknessOf(state, machine);
  if (!node || node.repair === "now" || (sickness && pass.reached(dueAtMs(sickness)))) return undefined;
  if (!opened || failuresOf(state, node).some(({ condition }) => condition === opened.condition))
    return cancel("setting");
  // A fault that comes and goes must not call off its repair each time.
  const comesAndGoes = opened.condition === "Ready" ? isBlipping(opened) : !isStatusCheck(opened.condition);
  const healthySinceMs = illnessesOf(state, node).find(
    ({ condition }) => condition === opened.condition,
  )?.healthySinceMs;
  const mayRelapse = comesAndGoes && healthySinceMs !== undefined && !pass.reached(healthySinceMs + HEALED_AFTER_MS);
  return mayRelapse ? undefined : cancel("recovered");
}

/** A user's delete that a repair took over becomes an ordinary drain again, which PDBs and protection hold. */
function handBack(pass: Pass, machine: Machine, opened: Sickness | undefined): void {
  const { node, claim, removal } = machine;
  if (!removal || !isDeleting(machine) || isTerminationSent(pass, machine)) return;
  const objection = objectionToRepair(pass, machine, opened);
  if (!objection) return;
  pass.commands.push({ type: "RollBackRemoval", instanceId: removal.instanceId, because: objection.reason });
  const object = claim?.deletedAtMs === undefined ? "Node" : "NodeClaim";
  pass.remove(machine, { kind: "Deleted", object, atMs: claim?.deletedAtMs ?? node?.deletedAtMs ?? 0 });
}

function isRepairable(pass: Pass, machine: Machine): boolean {
  const { state } = pass;
  const { removal, claim } = machine;
  if (!hasStarted(state, machine) || state.launches.has(claim?.name ?? "")) return false;
  if (isTerminationSent(pass, machine) || (!removal && missingPartOf(machine))) return false;
  if (removal?.reason.kind === "Interrupted" && removal.reason.endsAtMs !== undefined) return false;
  const leftAlone = reasonToLeaveAlone(state, machine);
  if (leftAlone?.kind !== "NotManaged") return !leftAlone;
  return leftAlone.cause === "PoolMissing" || (leftAlone.cause === "NoClaim" && removal !== undefined);
}

const goesAsEmpty = (pass: Pass, machine: Machine): boolean => judgeEmptiness(pass, machine).verdict === "remove";

const startsAtMs = ({ state }: Pass, sickness: Sickness): number =>
  Math.max(dueAtMs(sickness), sickness.condition === "Ready" ? reconnectedByMs(state) : 0);

function heldBy(pass: Pass, count: BreakerCount): Verdict {
  const reason = { kind: "RepairBreaker", ...count } as const;
  if (count.scope !== "hour") return keep(reason);
  const { repairs, nowMs } = pass.state;
  const freesMs = (repairs.values()[count.count - count.allowed - 1]?.atMs ?? nowMs) + HOUR;
  pass.reached(freesMs);
  return wait(reason, freesMs);
}

/** Says why a sick node stays. One that is leaving anyway gets its verdict from its removal. */
function hold(pass: Pass, machine: Machine, verdict: Verdict): void {
  if (!machine.removal && !isDeleting(machine)) pass.judge(machine.subject, verdict);
}

/** Starts the repair of each node whose time has run out, taking over any removal that it was stuck in. */
export function decideRepairs(pass: Pass): void {
  const { state } = pass;
  const due: { machine: Machine; sickness: Sickness }[] = [];
  for (const machine of pass.machines) {
    const { node, pool, removal, subject } = machine;
    if (!node || pass.verdictOn(subject)) continue;
    if (removal?.reason.kind === "Unhealthy") {
      handBack(pass, machine, removal.reason.sickness);
      continue;
    }
    if (node.repair === "unreadable") {
      const problem = { field: `metadata.annotations["${ANNOTATION.repair}"]`, message: "must be on, off or now" };
      hold(pass, machine, keep(invalid({ kind: "Node", key: node.name, problem })));
      continue;
    }
    const sickness = state.health.has(node.name) ? sicknessOf(state, machine) : undefined;
    if ((!sickness && node.repair !== "now") || !isRepairable(pass, machine)) continue;
    if (!isRepairOn(state, machine)) {
      const paused = pool && pauseOf(state, pool, "repair");
      if (paused && !goesAsEmpty(pass, machine)) hold(pass, machine, paused);
    } else if (!sickness || node.repair === "now") pass.remove(machine, { kind: "Unhealthy" });
    else if (pass.reached(startsAtMs(pass, sickness))) due.push({ machine, sickness });
    else if (!goesAsEmpty(pass, machine))
      hold(pass, machine, wait({ kind: "RepairAfter", ...sickness }, startsAtMs(pass, sickness)));
  }
  if (due.length === 0) return;

  const breaker = new RepairBreaker(state, pass.machines);
  const outages = new Outages(pass);
  for (const { machine, sickness } of due.sort((a, b) => dueAtMs(a.sickness) - dueAtMs(b.sickness))) {
    const exceeded = breaker.exceededFor(machine);
    const outage = exceeded ? undefined : outages.holding(machine);
    if (exceeded) hold(pass, machine, heldBy(pass, exceeded));
    else if (outage) hold(pass, machine, wait({ kind: "Outage", ...outage }, outage.untilMs));
    else {
      breaker.countRepair();
      outages.countRepair(machine);
      pass.remove(machine, { kind: "Unhealthy", sickness });
    }
  }
}
