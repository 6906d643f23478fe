import type { ActuatorClients } from "../actuators/clients.ts";
import { announceEnding, mayHaveEnded } from "../actuators/pod-events.ts";
import { CallError } from "../clients/call-error.ts";
import type { State } from "../projections/state.ts";
import type { Command } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { keyOf } from "../schemas/objects/common.ts";
import type { PodEnding } from "../schemas/reasons/ending-wording.ts";
import { SECOND } from "../schemas/values/time.ts";

const IN_FLIGHT = 8;
/** While the API server takes no Events, those beyond this many are dropped. */
const MOST_WAITING = 10_000;
const RETRY_AFTER_MS = [SECOND, 3 * SECOND];

export type Endings = ReadonlyMap<Command, PodEnding>;

/** Why each of these commands ends a pod. `state` is the one that they were decided on: they may complete a removal. */
export function endingsOf(state: State, commands: readonly Command[]): Endings {
  const endings = new Map<Command, PodEnding>();
  for (const action of commands) {
    if (action.type === "ForceOutPod") {
      const { node = action.instanceId, reason } = state.removals.get(action.instanceId) ?? {};
      endings.set(action, { action, node, reason, surged: false });
    } else if (action.type === "EvictPod" || action.type === "DeletePod") {
      const stage = state.surges.get(keyOf(action.pod))?.stage;
      const removal = state.machineList.of({ kind: "Node", name: action.node })?.removal;
      const reason = stage === "returned" && action.type === "DeletePod" ? undefined : removal?.reason;
      endings.set(action, { action, node: action.node, reason, surged: stage === "released" });
    }
  }
  return endings;
}

const mayPassLater = (error: unknown): boolean =>
  error instanceof CallError && error.failure !== "refused" && error.code !== "NotLeader";

/** Publishes the Events of ended pods behind their outcomes, so that none can slow or fail a drain. */
export class PodEvents {
  readonly #waiting: [PodEnding, Result][] = [];
  #running = 0;

  constructor(private readonly clients: ActuatorClients) {}

  get isBusy(): boolean {
    return this.#running > 0;
  }

  add(ending: PodEnding, result: Result): void {
    if (!mayHaveEnded(result) || this.#waiting.length >= MOST_WAITING) return;
    this.#waiting.push([ending, result]);
    if (this.#running < IN_FLIGHT) void this.#work();
  }

  async #work(): Promise<void> {
    this.#running++;
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) await this.#publish(...next);
    this.#running--;
  }

  async #publish(ending: PodEnding, result: Result, tries = 0): Promise<void> {
    try {
      await announceEnding(ending, result, this.clients);
    } catch (error) {
      const pauseMs = RETRY_AFTER_MS[tries];
      if (pauseMs === undefined || !mayPassLater(error)) return;
      await this.clients.clock.sleep(pauseMs);
      await this.#publish(ending, result, tries + 1);
    }
  }
}
