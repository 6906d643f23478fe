import { initializedAtMs, isDeleting, isTerminated, type Machine } from "../../projections/machines.ts";
import type { Host } from "../../projections/model/host.ts";
import { UNBOUND } from "../../projections/state.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isReady } from "../../schemas/objects/node.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { Pass } from "../pass.ts";
import { tierOf } from "../pods.ts";
import { BYTES_PER_MILLICORE, PlacementSandbox } from "./ground.ts";
import { SchedulerPrediction, type Move } from "./landing.ts";

/** An empty node that goes sooner than this is not worth moving pods onto. */
const STAYS_LONG_MS = 10 * MINUTE;

/** The pods that will need another node. A StatefulSet makes its pod again only once the old one is gone. */
export const movableOn = ({ pods }: Pick<Machine, "pods">): Pod[] =>
  pods.filter(
    (pod) => isWorkload(pod) && !isFinished(pod) && (!isTerminating(pod) || pod.owner?.kind === "StatefulSet"),
  );

/** Large pods, and those tied to a volume or to other pods, have the fewest places to go. */
export function hardnessOf({ shape, volumeClaims }: Pod): number {
  const isTied = volumeClaims ?? shape.podAffinity ?? shape.hostPorts ?? shape.spread?.find(({ required }) => required);
  return (
    (amountOf(shape.requests, "cpu") + amountOf(shape.requests, "memory") / BYTES_PER_MILLICORE) * (isTied ? 2 : 1)
  );
}

export const hardestFirst = (pods: readonly Pod[]): Pod[] => pods.toSorted((a, b) => hardnessOf(b) - hardnessOf(a));

function takesPods(pass: Pass, machine: Machine): boolean {
  const { node, claim, removal, subject } = machine;
  if (!node || !isReady(node) || removal || isDeleting(machine) || pass.leaving.has(machine)) return false;
  if (claim && initializedAtMs(pass.state, machine) === undefined) return false;
  const verdict = pass.verdictOn(subject);
  return !verdict || isStaying(pass, verdict);
}

/** Whether a node with this verdict will be there for long enough to move pods onto. */
export function isStaying(pass: Pass, verdict: Verdict): boolean {
  const { reason, untilMs = 0 } = verdict;
  if (
    verdict.verdict === "remove" ||
    verdict.due ||
    (reason.kind === "Budget" && reason.reason === "Empty" && verdict.verdict === "wait")
  )
    return false;
  const isIdle = reason.kind === "ConsolidateAfter" && !reason.occupied && reason.setting !== "kerf.dev/unused-after";
  return !isIdle || untilMs - pass.state.nowMs > STAYS_LONG_MS;
}

/** Every node as a host. Those that Kerf means to remove, and `shut`, take no pods. */
export function hostsOf(pass: Pass, shut: ReadonlySet<Machine> = new Set()): Map<Machine, Host> {
  const hosts = new Map<Machine, Host>();
  for (const machine of pass.machines) {
    if (!machine.node) continue;
    const host = pass.state.model.hostOf(machine.node);
    hosts.set(machine, shut.has(machine) || !takesPods(pass, machine) ? { ...host, closed: true } : host);
  }
  return hosts;
}

/** In the order of a drain. */
export const movesFrom = (machine: Machine, from: Host | undefined, isForPrice = false): Move[] =>
  hardestFirst(movableOn(machine))
    .sort((a, b) => tierOf(a) - tierOf(b))
    .map((pod) => ({ pod, from, isForPrice }));

/** The oldest drain has first call on the room, as it had when it was admitted. */
export function drainingInOrder({ state, machines }: Pass): Machine[] {
  const order = new Map(state.removals.values().map(({ instanceId }, index) => [instanceId, index]));
  return machines
    .filter((machine) => machine.removal && !isTerminated(machine))
    .sort((a, b) => (order.get(a.instanceId ?? "") ?? 0) - (order.get(b.instanceId ?? "") ?? 0));
}

/** Pods without a node have first call on any room, unless it is known that they fit nowhere. */
export function unboundMoves(pass: Pass): Move[] {
  const pods = movableOn({ pods: pass.state.pods.in(UNBOUND) }).filter(({ status }) => !status.gated);
  return pods.filter((pod) => !pass.homeless.has(pod)).map((pod) => ({ pod }));
}

/** The nodes as they will be once the pods that are already on their way have landed. */
export interface ProjectedCluster {
  hosts: Map<Machine, Host>;
  /** The pods that are expected, by machine. */
  receiving: Map<Machine, Pod[]>;
}

/** Where the plans of this pass expect their pods to land, by the pod's key: a Node's name, or that of a new claim. */
const plannedIn = ({ commands }: Pass): Map<string, string> =>
  new Map(
    commands.flatMap((command) => (command.type === "Repack" ? command.moves.map(({ pod, to }) => [pod, to]) : [])),
  );

/** The host that each pod will come to. Undefined for a node that has yet to be launched. */
function destinationsOf(pass: Pass, hosts: readonly Host[], moves: readonly Move[]): Map<Pod, Host | undefined> {
  const planned = plannedIn(pass);
  const byName = new Map(planned.size > 0 ? hosts.map((host) => [host.name, host]) : []);
  const destinations = new Map<Pod, Host | undefined>();
  for (const { pod } of moves) if (planned.has(keyOf(pod))) destinations.set(pod, byName.get(planned.get(keyOf(pod))));
  if (destinations.size === moves.length) return destinations;

  const sandbox = new PlacementSandbox(pass.state, hosts);
  const prediction = new SchedulerPrediction(sandbox);
  for (const { pod, from } of moves) {
    const to = destinations.get(pod);
    if (from && destinations.has(pod)) sandbox.placement.remove(pod, from);
    if (to) sandbox.placement.place(pod, to);
  }
  for (const move of moves) if (!destinations.has(move.pod)) prediction.move(move);
  pass.stepsLeft -= prediction.stepsUsed;
  return new Map([...destinations, ...prediction.landed]);
}

export function projectCluster(pass: Pass, shut?: ReadonlySet<Machine>): ProjectedCluster {
  const hosts = hostsOf(pass, shut);
  const going = [...hosts].filter(
    ([machine]) => pass.leaving.has(machine) || pass.verdictOn(machine.subject)?.verdict === "remove",
  );
  const moves = [...unboundMoves(pass), ...going.flatMap(([machine, host]) => movesFrom(machine, host))];
  const receiving = new Map<Machine, Pod[]>();
  if (moves.length === 0) return { hosts, receiving };

  const destinations = destinationsOf(pass, [...hosts.values()], moves);
  const arrivals = new Map<Host | undefined, Pod[]>();
  for (const [pod, host] of destinations) memo(arrivals, host, () => []).push(pod);
  const left = new Set(moves.map(({ from }) => from));
  for (const [machine, host] of hosts) {
    const arriving = arrivals.get(host);
    if (arriving) receiving.set(machine, arriving);
    if (arriving || left.has(host))
      hosts.set(machine, {
        ...host,
        pods: [...host.pods.filter((pod) => !destinations.has(pod)), ...(arriving ?? [])],
      });
  }
  return { hosts, receiving };
}
