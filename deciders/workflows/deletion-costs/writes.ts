/** The bounds on writing deletion costs: a few at a time, none back and forth, and few of those that are refused. */
import { workloadKeyOf } from "../../../projections/model/pod-index.ts";
import { podRefOf } from "../../../schemas/commands/common.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { isPatchingForbidden } from "../../core/patching.ts";
import type { WorkflowContext } from "../context.ts";

const MOST_IN_FLIGHT = 5;
/** A pod that has been written to gets no other value for this long. A value can always be taken off. */
const STANDS_MS = MINUTE;
const PAUSE_MS = MINUTE;
/** What admission policies and webhooks answer. */
const REFUSALS: ReadonlySet<string | undefined> = new Set(["Forbidden", "Invalid", "BadRequest"]);

export class Writes {
  #left = MOST_IN_FLIGHT;
  /** By pod, what was last written, while that stands. */
  readonly #standing = new Map<Pod, number | undefined>();
  /** Pods whose last patch was refused, and their workloads. They are left until the fold forgets that attempt. */
  readonly #refused = new Set<Pod | string>();

  constructor(private readonly context: WorkflowContext) {
    const { state, reached } = context;
    const pausedAtMs = state.facts.podPatching?.pausedAtMs;
    if (isPatchingForbidden(context) || (pausedAtMs !== undefined && !reached(pausedAtMs + PAUSE_MS))) this.#left = 0;
    for (const { action, outcome } of state.attempts.values()) {
      if (action.type !== "SetDeletionCost") continue;
      if (!outcome) this.#left--;
      const pod = state.pods.get(keyOf(action.pod));
      if (!pod) continue;
      if (REFUSALS.has(outcome?.code)) this.#refused.add(pod).add(workloadKeyOf(pod));
      else if (!outcome || (outcome.result === "done" && !reached(outcome.atMs + STANDS_MS)))
        this.#standing.set(pod, action.cost);
    }
  }

  get isSpent(): boolean {
    return this.#left <= 0;
  }

  /** The cost that a pod can have in this pass, where that one is wanted. */
  costFor(pod: Pod, wanted: number): number | undefined {
    if (this.#standing.has(pod)) return this.#standing.get(pod);
    return this.#refused.has(workloadKeyOf(pod)) ? pod.steeredCost : wanted;
  }

  /** Sets a cost that `costFor` gave, or takes Kerf's off. */
  write(pod: Pod, cost: number | undefined): void {
    if (this.isSpent || this.#refused.has(pod)) return;
    if (cost !== undefined && this.#standing.has(pod)) return;
    const action = { type: "SetDeletionCost", pod: podRefOf(pod), ...(cost !== undefined && { cost }) } as const;
    if (this.context.outbox.want(action)) this.#left--;
  }
}
