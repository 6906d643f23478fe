import { initializedAtMs, isDeleting, type Machine } from "../../projections/machines.ts";
import type { Host } from "../../projections/model/host.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isReady } from "../../schemas/objects/node.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { isStaying } from "../core/outlook.ts";
import type { Pass } from "../pass.ts";
import { movesFrom, unboundMoves } from "./moves.ts";
import { SchedulerPrediction, type Move } from "./prediction.ts";
import { PlacementSandbox } from "./sandbox.ts";

function takesPods(pass: Pass, machine: Machine): boolean {
  const { node, claim, removal, subject } = machine;
  if (!node || !isReady(node) || removal || isDeleting(machine) || pass.leaving.has(machine)) return false;
  if (claim && initializedAtMs(pass.state, machine) === undefined) return false;
  const verdict = pass.verdictOn(subject);
  return !verdict || isStaying(pass, verdict);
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
