import { isTerminated, type Machine } from "../../projections/machines.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Rejection } from "../../schemas/reasons/rejections.ts";
import type { Pass } from "../pass.ts";
import type { Host } from "../scheduling/host.ts";
import { Ground } from "./ground.ts";
import { Landing } from "./landing.ts";
import { hostsOf, movesFrom, unboundMoves } from "./room.ts";

export interface Stranded {
  pod: Pod;
  rejection?: Rejection;
}

/** Checks on every pass that the pods of running plans still have somewhere to land, on the nodes as they really are. */
export class Traffic {
  #played?: { landing: Landing; hosts: Map<Machine, Host>; stranded: Map<Machine, Stranded | undefined> };

  constructor(private readonly pass: Pass) {}

  /**
   * For a node that is being drained: a pod of its that no longer fits anywhere. Once the drain is overdue, that includes
   * one that would fit only after another has moved, as the order of a drain may never let that one go first.
   */
  strandedOn(machine: Machine, { isOverdue }: { isOverdue: boolean }): Stranded | undefined {
    const pod = isOverdue ? this.pass.pacing.placelessOn(machine) : undefined;
    return this.#play().stranded.get(machine) ?? (pod && { pod });
  }

  /** Takes room for the pods of one more node, or names one that there is none for. */
  admit(machine: Machine): Stranded | undefined {
    const { landing, hosts } = this.#play();
    return landing.moveAll(movesFrom(machine, hosts.get(machine)));
  }

  #play() {
    if (this.#played) return this.#played;
    const { pass } = this;
    const hosts = hostsOf(pass);
    const unbound = unboundMoves(pass);
    const draining = pass.machines.filter((machine) => machine.removal && !isTerminated(machine));
    const landing = new Landing(new Ground(pass.state, [...hosts.values()]));
    for (const move of unbound) landing.move(move);
    // The oldest drain has first call on the room, as it had when it was admitted.
    const order = new Map(pass.state.removals.values().map(({ instanceId }, index) => [instanceId, index]));
    draining.sort((a, b) => (order.get(a.instanceId ?? "") ?? 0) - (order.get(b.instanceId ?? "") ?? 0));
    const stranded = new Map(
      draining.map((machine) => [machine, landing.moveAll(movesFrom(machine, hosts.get(machine)))]),
    );
    return (this.#played = { landing, hosts, stranded });
  }
}
