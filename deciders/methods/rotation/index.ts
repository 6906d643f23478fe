import type { Machine } from "../../../projections/machines.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import { isForced, type Rotation } from "../../../schemas/reasons/repack.ts";
import { searchKey, type Search } from "../../../schemas/repack.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { keep, subjectKey, wait } from "../../../schemas/verdicts.ts";
import { blockerOf, delayOf } from "../../admit/blockers.ts";
import type { BudgetGate } from "../../admit/budgets.ts";
import { judgeEmptiness } from "../../core/emptiness.ts";
import { isStaying } from "../../core/outlook.ts";
import { reasonToLeaveAlone } from "../../core/ownership.ts";
import { withDue } from "../../core/removal-reasons.ts";
import { isStillLearning, type PoolStanding } from "../../offers/standings.ts";
import type { Pass } from "../../pass.ts";
import { projectCluster } from "../../scheduling/projected-cluster.ts";
import { ReplacementFinder } from "../../search/finder.ts";
import { isRefusal, narrow } from "../../search/replacement.ts";
import { windowOf } from "../../search/window.ts";
import { backOffOf, isBusy, repackOf, standingAdvice, startPlan } from "../repack.ts";
import { rotationsOf } from "./due.ts";

/** How soon nodes whose pods fitted nowhere are tried again. */
const RETRY_MS = MINUTE;

type Due = Map<Machine, Rotation>;

/** The nodes that must be replaced and that nothing shields. The others get their verdict here. */
function dueMachines(pass: Pass, gate: BudgetGate): Due {
  const due: Due = new Map();
  for (const machine of pass.machines) {
    if (pass.verdictOn(machine.subject) || machine.instanceId === undefined || reasonToLeaveAlone(pass.state, machine))
      continue;
    const reasons = rotationsOf(pass, machine);
    const [first] = reasons;
    if (!first) continue;
    const otherwise = judgeEmptiness(pass, machine);
    // An empty node simply goes, unless the budget for that is closed and this one is not.
    const { pool } = machine;
    if (otherwise.verdict === "remove" && (!pool || !gate.hold(pool, "Empty") || gate.hold(pool, "Drifted"))) continue;
    const reason = reasons.find((each) => !blockerOf(pass, machine, each));
    const blocker = blockerOf(pass, machine, first);
    // A pause stops one concern, and the others may still have a use for the node.
    const isLeftToOthers =
      otherwise.verdict === "remove" ||
      (blocker?.reason.kind === "Paused" && ["NotEvaluated", "ConsolidateAfter"].includes(otherwise.reason.kind));
    if (reason) due.set(machine, reason);
    else if (blocker && !isLeftToOthers) pass.judge(machine.subject, withDue(blocker, first));
  }
  return due;
}

function search(
  pass: Pass,
  gate: BudgetGate,
  standings: readonly PoolStanding[],
  pool: NodePool,
  own: readonly Machine[],
  due: Due,
): void {
  const { examined, seq } = pass.state;
  // Those found stuck come last, so that they cannot starve the rest. Otherwise the oldest goes first.
  const triedAt = ({ subject }: Machine) => {
    const tried = examined.get(subject.name);
    return tried?.concern === "rotation" && tried.finding ? tried.seq : 0;
  };
  const ordered = own.toSorted(
    (a, b) => triedAt(a) - triedAt(b) || (a.claim?.createdAtMs ?? 0) - (b.claim?.createdAtMs ?? 0),
  );
  const window = windowOf(ordered, gate.allowance(pool, "Drifted"));
  // Emptiness has yet to give its verdicts, and would take such a node from under the plan.
  const idle = pass.machines.filter((machine) => !isStaying(pass, judgeEmptiness(pass, machine)));
  const finder = new ReplacementFinder(pass, projectCluster(pass, new Set([...due.keys(), ...idle])), standings);
  const attempt = (machines: readonly Machine[], isRough = false) => {
    const replacement = finder.find(machines);
    return isRefusal(replacement) ? replacement : finder.rehearse(replacement, { keepSpread: false, isRough });
  };
  const alone = new Map(window.map((machine) => [machine, attempt([machine], true)]));
  finder.renew();
  const findings = Array.from(alone, ([machine, result]) => ({
    machine,
    finding: isRefusal(result) ? result.finding : undefined,
  }));
  const replacement = narrow(
    findings.filter(({ finding }) => !finding).map(({ machine }) => machine),
    attempt,
  );
  const found =
    replacement !== undefined &&
    startPlan(
      pass,
      gate,
      pool,
      repackOf(pass, pool, replacement, (machine) => due.get(machine) as Rotation),
    );

  for (const { machine, finding } of findings) {
    const reason = due.get(machine) as Rotation;
    if (!finding) continue;
    // Past the user's own deadline a node goes even with no replacement to be had.
    const held = isForced(reason) ? gate.admit(pool, "Drifted") : keep(finding);
    if (held) pass.judge(machine.subject, withDue(held, reason));
    else pass.remove(machine, reason);
  }
  pass.stepsLeft -= finder.stepsUsed;
  const notes = findings.map(({ machine, finding }) => ({ node: machine.subject.name, finding }));
  pass.searches.push({
    pool: pool.name,
    concern: "rotation",
    roundSeq: seq,
    complete: true,
    wasteMicros: 0,
    findings: notes,
    found,
  });
}

function rotatePool(pass: Pass, gate: BudgetGate, standings: readonly PoolStanding[], pool: NodePool, due: Due): void {
  const { searches, examined, facts, verdicts } = pass.state;
  const own = [...due.keys()].filter((machine) => machine.pool === pool);
  if (own.length === 0) return;
  const queued = wait({ kind: "Queued", pool: pool.name });
  const gated = gate.hold(pool, "Drifted");
  // A permit is asked for only when nothing else is in the way. Its lack stops no search, or a stuck node would stay so.
  const unpermitted = gated?.reason.kind === "Permit" ? gated : undefined;
  const held =
    (unpermitted ? undefined : gated) ??
    (isBusy(pass, pool) || isStillLearning(pass, pool) ? queued : backOffOf(pass, pool, 15 * MINUTE));
  const last = searches.get(searchKey({ pool: pool.name, concern: "rotation" }));
  const advice = standingAdvice(pass, own, ({ kind }) => kind !== "Underutilized");
  const hasNews = ({ roundSeq, atMs }: Search) =>
    facts.changedSeq > roundSeq ||
    own.some(({ subject }) => (verdicts.get(subjectKey(subject))?.atMs ?? Infinity) > atMs);
  const isSearchDue =
    pass.isExhaustive ||
    !last ||
    hasPermitSince(pass, last.atMs) ||
    ((!advice || hasNews(last)) && pass.reached(last.atMs + RETRY_MS));
  if (!held && isSearchDue && pass.hasSteps()) search(pass, gate, standings, pool, own, due);
  else if (!held && advice) {
    const remove = advice.remove.map((target) => {
      const machine = own.find(({ subject }) => subject.name === target.node);
      return { ...target, reason: (machine && due.get(machine)) ?? target.reason };
    });
    startPlan(pass, gate, pool, { ...advice, remove });
  }

  for (const machine of own) {
    const { concern, finding } = examined.get(machine.subject.name) ?? {};
    const reason = due.get(machine) as Rotation;
    // A forced node goes even if it is stuck, so it too must ask for a permit.
    const isStuck = concern === "rotation" && finding && !(unpermitted && isForced(reason));
    const verdict = isStuck ? keep(finding) : (held ?? delayOf(pass, machine, reason) ?? unpermitted ?? queued);
    pass.judge(machine.subject, withDue(verdict, reason));
  }
}

/** Replaces expired and drifted nodes: together, repacked, and replacement first. Each pool has its own plan and budget. */
export function decideRotation(pass: Pass, gate: BudgetGate, standings: readonly PoolStanding[]): void {
  const due = dueMachines(pass, gate);
  if (due.size > 0) for (const pool of pass.state.pools.values()) rotatePool(pass, gate, standings, pool, due);
}

/** Whether a permit that is still free came after that time, which is a reason to search again at once. */
export const hasPermitSince = ({ state }: Pass, atMs: number): boolean =>
  state.facts.fleet?.permits.some((permit) => permit.state === "granted" && permit.sinceMs > atMs) ?? false;
