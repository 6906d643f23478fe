import { machinesOf, type Machine } from "../projections/machines.ts";
import { isManaging, type State } from "../projections/state.ts";
import { actionKey, type Action, type Command } from "../schemas/commands/index.ts";
import type { Attempt } from "../schemas/decisions.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../schemas/objects/pod.ts";
import type { Hold } from "../schemas/reasons/holds.ts";
import type { RemovalReason } from "../schemas/reasons/removal.ts";
import type { SearchNote } from "../schemas/repack.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import { SECOND } from "../schemas/values/time.ts";
import type { Subject, Verdict } from "../schemas/verdicts.ts";
import { Pacing } from "./admit/pacing.ts";
import { PdbAllowances } from "./admit/pdbs.ts";
import { Traffic } from "./admit/promised-room.ts";
import { surroundingsOf } from "./core/remembered.ts";
import { DEFAULT_PLAN_STEPS } from "./scheduling/plan-types.ts";

/** How long an action that succeeded counts as promised, while Kerf waits to see its effect. */
const PROMISED_MS = 10 * SECOND;
const LONGEST_BACKOFF_MS = 30 * SECOND;

export interface Judgement {
  subject: Subject;
  verdict: Verdict;
}

function retryAtMs({ outcome, failures }: Required<Pick<Attempt, "outcome" | "failures">>): number {
  return outcome.atMs + (failures === 0 ? PROMISED_MS : Math.min(250 * 2 ** failures, LONGEST_BACKOFF_MS));
}

/** What one pass over the state has decided so far. Every concern writes to it. */
export class Pass {
  readonly commands: Command[] = [];
  readonly machines: readonly Machine[];
  /** The earliest moment at which time alone would change something that this pass looked at. */
  wakeAtMs = Infinity;
  /** Pods that need a node, by the name of the claim that they are expected to land on. */
  readonly expectedPods = new Map<string, Pod[]>();
  /** False if the step budget left some of them unplanned, so that `expectedPods` is not the whole demand. */
  hasPlannedAll = true;
  /** Pending pods that nothing can hold. */
  readonly homeless = new Set<Pod>();
  /** The nodes of plans whose turn to drain has not come. */
  readonly leaving: Set<Machine>;
  readonly searches: SearchNote[] = [];
  nodesPlanned = 0;
  /** The keys of the pods that need a node and fit none that is running. */
  readonly withoutRoom = new Set<string>();
  readonly allowances: PdbAllowances;
  readonly traffic: Traffic = new Traffic(this);
  readonly pacing: Pacing = new Pacing(this);
  /** One budget for the whole pass, spent on urgent concerns first. */
  stepsLeft: number;
  /** Offline there is no hurry, and every search runs to its end. */
  readonly isExhaustive: boolean;
  readonly surroundings: object;
  /** In the order given. */
  readonly verdicts: Judgement[] = [];
  readonly #verdicts: Record<Subject["kind"], Map<string, Verdict>> = {
    Node: new Map(),
    NodeClaim: new Map(),
    NodePool: new Map(),
    Pod: new Map(),
    Instance: new Map(),
  };
  readonly #wanted = new Set<string>();

  constructor(
    readonly state: State,
    steps = DEFAULT_PLAN_STEPS,
  ) {
    this.stepsLeft = steps;
    this.isExhaustive = steps === Infinity;
    this.machines = machinesOf(state);
    this.surroundings = surroundingsOf(state);
    this.allowances = new PdbAllowances(state, (atMs) => this.reached(atMs));
    const planned = new Set(state.plans.values().flatMap(({ remove }) => remove.map(({ instanceId }) => instanceId)));
    this.leaving = new Set(this.machines.filter(({ instanceId = "", removal }) => !removal && planned.has(instanceId)));
  }

  /** Whether there are steps left to begin a search. If not, the next pass is due at once. */
  hasSteps(): boolean {
    return this.stepsLeft > 0 || this.reached(this.state.nowMs + 1);
  }

  /** Whether that moment has come. If not, another pass is due then, so every comparison with the time goes here. */
  reached(atMs: number): boolean {
    if (atMs > this.state.nowMs) this.wakeAtMs = Math.min(this.wakeAtMs, atMs);
    return atMs <= this.state.nowMs;
  }

  /** The first verdict on a subject stands, so concerns run in order of urgency. */
  judge(subject: Subject, verdict: Verdict): void {
    if (this.verdictOn(subject)) return;
    this.#verdicts[subject.kind].set(subject.name, verdict);
    this.verdicts.push({ subject, verdict });
  }

  verdictOn(subject: Subject): Verdict | undefined {
    return this.#verdicts[subject.kind].get(subject.name);
  }

  /** Starts a machine's removal. One that somebody else has deleted is no advice of Kerf's. */
  remove({ subject, instanceId, node, claim, poolName, pods }: Machine, reason: RemovalReason, plan?: string): void {
    this.judge(subject, { verdict: "remove", reason });
    if (instanceId === undefined || (reason.kind === "Deleted" && !isManaging(this.state))) return;
    this.commands.push({
      type: "Disrupt",
      remove: [{ instanceId, node: node?.name, claim: claim?.name, pool: poolName, reason }],
      evictions: pods.filter((pod) => isWorkload(pod) && !isFinished(pod) && !isTerminating(pod)).length,
      plan,
    });
  }

  /**
   * Issues an action unless it is in flight, done and not yet seen, or backing off. A concern calls this on every pass
   * for as long as it wants the effect, which is all that retries and restarts need. Returns whether it was issued.
   */
  want(action: Action): boolean {
    const key = actionKey(action);
    if (!isManaging(this.state) || this.#wanted.has(key)) return false;
    const attempt = this.state.attempts.get(key);
    if (attempt) {
      const { outcome, failures } = attempt;
      if (!outcome) return false;
      const isRepeat = failures > 1 || sameValue(attempt.action, action);
      if (isRepeat && !this.reached(retryAtMs({ outcome, failures }))) return false;
    }
    this.#wanted.add(key);
    this.commands.push(action);
    return true;
  }

  /** Why the last try at this action did not succeed, if it did not. */
  failureOf(action: Action): Hold | undefined {
    const failure = this.state.attempts.get(actionKey(action))?.lastFailure;
    return (
      failure && { kind: "CallFailed", action: action.type, code: failure.code ?? "", message: failure.message ?? "" }
    );
  }
}
