import { initializedAtMs, isDeleting, type Machine } from "../../projections/machines.ts";
import type { Host } from "../../projections/model/host.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isReady } from "../../schemas/objects/node.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Context } from "../core/context.ts";
import { movesFrom, unboundMoves } from "./moves.ts";
import { SchedulerPrediction, type Move } from "./prediction.ts";
import { PlacementSandbox } from "./sandbox.ts";

function takesPods(context: Context, machine: Machine): boolean {
  const { node, claim, removal, subject } = machine;
  if (!node || !isReady(node) || removal || isDeleting(machine) || context.ledger.leaving.has(machine)) return false;
  if (claim && initializedAtMs(context.state, machine) === undefined) return false;
  return context.ledger.isStaying(subject);
}

/** Every node as a host. Those that Kerf means to remove, and `shut`, take no pods. */
export function hostsOf(context: Context, shut: ReadonlySet<Machine> = new Set()): Map<Machine, Host> {
  const hosts = new Map<Machine, Host>();
  for (const machine of context.machines) {
    if (!machine.node) continue;
    const host = context.state.model.hostOf(machine.node);
    hosts.set(machine, shut.has(machine) || !takesPods(context, machine) ? { ...host, closed: true } : host);
  }
  return hosts;
}

/** The nodes as they will be once the pods that are already on their way have landed. */
export interface ProjectedCluster {
  hosts: Map<Machine, Host>;
  /** The pods that are expected, by machine. */
  receiving: Map<Machine, Pod[]>;
}

/** The host that each pod will come to. Undefined for a node that has yet to be launched. */
function destinationsOf(context: Context, hosts: readonly Host[], moves: readonly Move[]): Map<Pod, Host | undefined> {
  const planned = context.ledger.moves;
  const byName = new Map(planned.size > 0 ? hosts.map((host) => [host.name, host]) : []);
  const destinations = new Map<Pod, Host | undefined>();
  for (const { pod } of moves) if (planned.has(keyOf(pod))) destinations.set(pod, byName.get(planned.get(keyOf(pod))));
  if (destinations.size === moves.length) return destinations;

  const sandbox = new PlacementSandbox(context.state, hosts);
  const prediction = new SchedulerPrediction(sandbox);
  for (const { pod, from } of moves) {
    const to = destinations.get(pod);
    if (from && destinations.has(pod)) sandbox.placement.remove(pod, from);
    if (to) sandbox.placement.place(pod, to);
  }
  for (const move of moves) if (!destinations.has(move.pod)) prediction.move(move);
  context.steps.spend(prediction.stepsUsed);
  return new Map([...destinations, ...prediction.landed]);
}

export function projectCluster(context: Context, shut?: ReadonlySet<Machine>): ProjectedCluster {
  const hosts = hostsOf(context, shut);
  const going = [...hosts].filter(
    ([machine]) => context.ledger.leaving.has(machine) || context.ledger.reasonToRemove(machine.subject) !== undefined,
  );
  const moves = [...unboundMoves(context), ...going.flatMap(([machine, host]) => movesFrom(machine, host))];
  const receiving = new Map<Machine, Pod[]>();
  if (moves.length === 0) return { hosts, receiving };

  const destinations = destinationsOf(context, [...hosts.values()], moves);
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
