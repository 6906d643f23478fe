import { offeringOf, priceOf } from "../../projections/cost.ts";
import type { Machine } from "../../projections/machines.ts";
import { isManaging } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import { shapeKeyOf } from "../../schemas/objects/shared-pod.ts";
import { sampleOf } from "../../schemas/reasons/holds.ts";
import type { RepackReason } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import { digestOf } from "../../schemas/values/canonical.ts";
import { addResources } from "../../schemas/values/resources.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { wait, type Verdict } from "../../schemas/verdicts.ts";
import type { BudgetGate } from "../budgets.ts";
import { resolutionOf } from "../offers/index.ts";
import type { Pass } from "../pass.ts";
import { plannedNodeOf } from "../provisioning/planned-node.ts";
import { budgetReasonOf, delayOf } from "./blockers.ts";
import type { Replacement } from "./proposal.ts";
import { movableOn } from "./room.ts";

const FIRST_REST_MS = 30 * SECOND;
const WINDOW = { fewestNodes: 6, pods: 1000, shapes: 120 };

/** A plan that launches and stops short can leave new nodes just like the old, so it is known by types and load. */
export function digestOfReplacement({ machines, launches, pods }: Replacement): string {
  if (launches.length === 0) return digestOf(machines.map(({ instanceId }) => instanceId ?? "").sort());
  return digestOf([
    machines.map((machine) => offeringOf(machine)?.instanceType ?? "").sort(),
    launches.map(({ offer }) => offer.instanceType).sort(),
    pods.map(({ shape }) => shape.requests).reduce(addResources, {}),
  ]);
}

/** The first of these nodes that a plan takes on: about twenty waves of the budget, and what one pass can work out. */
export function windowOf(machines: readonly Machine[], allowed: number): Machine[] {
  const window = machines.slice(0, Math.max(Math.min(20 * allowed, 200), 20));
  const shapes = new Set<string>();
  let pods = 0;
  const end = window.findIndex((machine, index) => {
    const own = movableOn(machine);
    pods += own.length;
    for (const { shape } of own) shapes.add(shapeKeyOf(shape));
    return index >= WINDOW.fewestNodes && (pods > WINDOW.pods || shapes.size > WINDOW.shapes);
  });
  return end < 0 ? window : window.slice(0, end);
}

export const withDue = (verdict: Verdict, reason: RepackReason): Verdict =>
  reason.kind === "Underutilized" ? verdict : { ...verdict, due: reason };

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

/** Just after a start Kerf does not know yet what a pool can launch, and a plan made then would be a poor one. */
export function isStillLearning({ state }: Pass, { template }: NodePool): boolean {
  const { name } = template.nodeClassRef;
  const isUnresolved = isManaging(state) && state.classes.has(name) && !resolutionOf(state, name);
  return isUnresolved
    ? !state.lost.has("ClassResolution")
    : !state.facts.catalog && !state.lost.has("Catalog") && state.facts.writer?.origin !== "import";
}
