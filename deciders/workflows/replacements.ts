/** Launches the replacements of a running repack a boot ahead of the drains that need them. */
import { isInLifeboat } from "../../projections/lifeboat.ts";
import { initializedAtMs, isTerminated, type Machine } from "../../projections/machines.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { RepackTarget, RunningRepack } from "../../schemas/repack.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { Reason, Verdict } from "../../schemas/verdicts.ts";
import { completionWaitOf } from "../admit/completion.ts";
import { overrunBy } from "../admit/limits.ts";
import type { Context } from "../core/context.ts";
import { movableOn } from "../core/pods.ts";
import type { View } from "../core/view.ts";
import { poolStandings } from "../offers/standings.ts";
import { widthOf } from "../scheduling/width.ts";
import type { WorkflowContext } from "./context.ts";

/** Boots vary, and a node that is up a little early costs less than a roll that stands still. */
const BOOT_MARGIN = 1.1;

export interface Member {
  machine: Machine;
  target: RepackTarget;
}

/** A running repack, with its machines as they are now. */
export interface Underway {
  repack: RunningRepack;
  /** The nodes whose removal has yet to start, in order. */
  waiting: readonly Member[];
  draining: readonly Member[];
  replacements: readonly Machine[];
  /** The claims that have been launched and are not initialized. */
  starting: readonly string[];
}

/** How many of a repack's launches must be up before this node drains. */
export const needsOf = ({ claims, later = [] }: RunningRepack, { target }: Member): number =>
  target.needs ?? claims.length + later.length;

export const stopOf = ({ budgets }: Context, { machine, target }: Member): Verdict | undefined =>
  machine.pool && budgets.stop(machine.pool, target.reason.kind);

/** How many more turns may start. A drain that would only queue for a PDB would make the turns seem shorter than they are. */
export function turnsFree({ state }: View, { repack, waiting, draining }: Underway): number {
  const machines = waiting.map(({ machine }) => machine);
  return repack.later?.length ? widthOf(state, machines, Infinity) - draining.length : Infinity;
}

/** A turn is over once its node is gone and PDBs would let the next one go. Its length is the pace of the repack. */
export function endTurns(context: WorkflowContext, { repack, waiting, draining }: Underway): void {
  const [next] = waiting;
  const over = (repack.turns ?? []).filter(({ instanceId }) =>
    draining.every(({ machine }) => machine.instanceId !== instanceId || isTerminated(machine)),
  );
  if (over.length === 0 || !next || !repack.later?.length) return;
  if (draining.length === 0 && context.blockers.delayOf(next.machine, next.target.reason)) return;
  for (const { instanceId } of over) context.outbox.record({ type: "EndTurn", plan: repack.id, instanceId });
}

/** How long the latest of these took from claim to initialized node. */
function bootMsOf({ state }: View, replacements: readonly Machine[]): number | undefined {
  const boots = replacements.flatMap((machine) => {
    const [fromMs, untilMs] = [machine.claim?.createdAtMs, initializedAtMs(state, machine)];
    return fromMs === undefined || untilMs === undefined ? [] : [Math.max(untilMs - fromMs, 0)];
  });
  return boots.at(-1);
}

/** How many turns, one after another, will end within a boot from now. Until one has been timed, one is assumed. */
function turnsWithinBoot(view: View, { repack: { turns = [], pace }, replacements }: Underway): number {
  const bootMs = bootMsOf(view, replacements);
  if (!pace || bootMs === undefined) return 1;
  const turnMs = Math.max(pace.totalMs / pace.turns, SECOND);
  const leadMs = Math.max(bootMs * BOOT_MARGIN, SECOND);
  const most = Math.ceil(leadMs / turnMs);
  const [oldest] = turns;
  return oldest && view.reached(Math.round(oldest.startedAtMs + most * turnMs - leadMs)) ? most : most - 1;
}

/** How many launches the nodes need whose turn comes within a boot. */
function launchesDue(context: Context, underway: Underway, allowance: number): number {
  const { repack } = underway;
  const waiting = underway.waiting.filter(({ machine, target }) => !completionWaitOf(context, machine, target.reason));
  const machines = waiting.map(({ machine }) => machine);
  const width = Math.max(widthOf(context.state, machines, allowance), 1);
  const nodes = width * (1 + turnsWithinBoot(context, underway)) - (repack.turns?.length ?? 0);
  return Math.max(0, ...waiting.slice(0, Math.max(nodes, 0)).map((member) => needsOf(repack, member)));
}

/** Why this launch cannot be made now. Its pool may have changed, or filled up, since it was planned. */
function obstacleTo(context: Context, planned: PlannedNode, pod: string): Reason | undefined {
  const standing = poolStandings(context).find(({ name }) => name === planned.pool);
  const obstacle = standing ? standing.obstacle?.detail : "it is gone";
  if (obstacle !== undefined) return { kind: "PodsDoNotFit", pod, obstacle };
  const overrun = overrunBy(context, [planned]);
  return overrun && { kind: "PodsDoNotFit", pod, rejection: overrun.rejection };
}

/**
 * Launches what is due, and one more if pods are `shortOfRoom` though every replacement so far is in use. Gives whether
 * it launched anything, and what kept it from launching more.
 */
export function launchDue(
  context: WorkflowContext,
  underway: Underway,
  { shortOfRoom }: { shortOfRoom: boolean },
): { hasLaunched: boolean; obstacle?: Reason } {
  const { repack, waiting, starting, replacements } = underway;
  const { claims, later = [] } = repack;
  const [next] = waiting;
  const pool = next?.machine.pool;
  const [pod] = later.length > 0 ? waiting.flatMap(({ machine }) => movableOn(machine)) : [];
  if (!pool || !pod || isInLifeboat(context.state) || stopOf(context, next)) return { hasLaunched: false };

  const allowance = context.budgets.allowance(pool, next.target.reason.kind);
  const isFull = shortOfRoom && starting.length === 0 && replacements.every((each) => movableOn(each).length > 0);
  const count = Math.max(launchesDue(context, underway, allowance) - claims.length, Number(isFull));
  const launch: PlannedNode[] = [];
  let obstacle: Reason | undefined;
  for (const planned of later.slice(0, count)) {
    obstacle = obstacleTo(context, planned, keyOf(pod));
    if (obstacle) break;
    launch.push(...context.gate.admitLaunches([planned]));
  }
  if (launch.length > 0) context.outbox.record({ type: "Provision", launch, plan: repack.id });
  return { hasLaunched: launch.length > 0, obstacle };
}

/**
 * The claims that still boot for pending pods which have landed on a replacement instead. The repack needs their room in
 * exchange, or it would stop short with both old and new nodes on the bill.
 */
export function claimsOwedTo(
  { state }: Context,
  { waiting, replacements }: Pick<Underway, "waiting" | "replacements">,
): string[] {
  if (waiting[0]?.target.reason.kind !== "Underutilized") return [];
  const landed = new Set(replacements.flatMap(movableOn).map(keyOf));
  const ofRepacks = new Set(state.plans.values().flatMap(({ claims }) => claims));
  return state.launches
    .values()
    .filter(
      ({ claim, plan, cancelled }) => !cancelled && !ofRepacks.has(claim) && plan?.pods.some((key) => landed.has(key)),
    )
    .map(({ claim }) => claim);
}
