import { priceOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { isManaging } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { sampleOf } from "../../schemas/reasons/holds.ts";
import type { RepackReason } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { wait, type Verdict } from "../../schemas/verdicts.ts";
import { delayOf } from "../admit/blockers.ts";
import type { BudgetGate } from "../admit/budgets.ts";
import { budgetReasonOf, withDue } from "../core/removal-reasons.ts";
import type { Pass } from "../pass.ts";
import { digestOfReplacement, type Replacement } from "../search/replacement.ts";
import { plannedNodeOf } from "./planned-node.ts";

const FIRST_REST_MS = 30 * SECOND;

export function repackOf(
  pass: Pass,
  pool: NodePool,
  replacement: Replacement,
  reasonOf: (machine: Machine) => RepackReason,
): Repack {
  const { machines, launches, savingMicros, destinations } = replacement;
  const moves = machines.flatMap(({ pods, subject }) =>
    pods.flatMap((pod) => {
      const to = destinations?.get(pod);
      return to === undefined ? [] : [{ pod, from: subject.name, to }];
    }),
  );
  const launch = launches.map((planned, index) => {
    const arriving = moves.filter(({ to }) => to === index).map(({ pod }) => keyOf(pod));
    return { ...plannedNodeOf(pass, planned), pods: arriving };
  });
  return {
    type: "Repack",
    pool: pool.name,
    remove: machines.map((machine) => ({
      instanceId: machine.instanceId ?? "",
      node: machine.subject.name,
      claim: machine.claim?.name,
      pool: pool.name,
      reason: reasonOf(machine),
      priceMicros: priceOf(pass.state, machine) ?? 0,
    })),
    firstWave: [],
    launch,
    savingMicros,
    moves: moves.map(({ pod, from, to }) => ({
      pod: keyOf(pod),
      from,
      to: typeof to === "string" ? to : (launch[to]?.claim ?? ""),
    })),
    alternatives: [],
    digest: digestOfReplacement(replacement),
  };
}

/** Issues a plan if any of its nodes may start now, and gives each its verdict either way. Returns whether it did. */
export function startPlan(pass: Pass, gate: BudgetGate, pool: NodePool, repack: Repack): boolean {
  const byName = new Map(pass.machines.map((machine) => [machine.subject.name, machine]));
  const firstWave: string[] = [];
  for (const { node, reason } of repack.remove) {
    const machine = byName.get(node) as Machine;
    const held = delayOf(pass, machine, reason) ?? gate.admit(pool, budgetReasonOf(reason));
    if (!held) firstWave.push(node);
    pass.judge(machine.subject, held ? withDue(held, reason) : { verdict: "remove", reason });
  }
  if (firstWave.length === 0) return false;

  for (const { node } of repack.remove) pass.leaving.add(byName.get(node) as Machine);
  for (const to of new Set(repack.moves.map((move) => move.to))) {
    const pods = sampleOf(repack.moves.filter((move) => move.to === to).map(({ pod }) => pod));
    const receiver = byName.get(to);
    if (receiver) pass.judge(receiver.subject, wait({ kind: "Nominated", pods }));
  }
  pass.commands.push({ ...repack, firstWave });
  return true;
}

/** An observer's last advice for these nodes, which stands between searches for as long as they all still qualify. */
export function standingAdvice(
  pass: Pass,
  candidates: readonly Machine[],
  isKind: (reason: RepackReason) => boolean,
): Repack | undefined {
  if (isManaging(pass.state)) return undefined;
  const names = new Set(candidates.map(({ subject }) => subject.name));
  const plans = pass.state.facts.advice.filter((command) => command.type === "Repack");
  return plans.find(({ remove }) => remove.every(({ node, reason }) => names.has(node) && isKind(reason)));
}

/** Whether the pool has a plan that has yet to start some of its removals. Once all have started, the next may begin. */
export const isBusy = ({ leaving }: Pass, { name }: NodePool): boolean =>
  [...leaving].some(({ poolName }) => poolName === name);

/** After plans that did not come out as predicted a pool rests, four times as long each time. */
export function backOffOf(pass: Pass, { name }: NodePool, longestMs: number): Verdict | undefined {
  const { misses = 0, atMs = 0 } = pass.state.setbacks.get(name) ?? {};
  const untilMs = atMs + Math.min(FIRST_REST_MS * 4 ** Math.min(misses - 1, 10), longestMs);
  return misses === 0 || pass.reached(untilMs)
    ? undefined
    : wait({ kind: "BackOff", pool: name, misses, untilMs }, untilMs);
}
