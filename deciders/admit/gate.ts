import type { Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import type { LaunchInstance } from "../../schemas/commands/cloud.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { memo } from "../../schemas/memo.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { sampleOf } from "../../schemas/reasons/holds.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import type { Repack } from "../../schemas/repack.ts";
import { settingOf } from "../../schemas/settings.ts";
import { keep, wait, type Subject, type Verdict } from "../../schemas/verdicts.ts";
import { claimNamer } from "../core/claim-names.ts";
import type { Context } from "../core/context.ts";
import { NO_HELD_ROOM, type HeldRoom } from "../core/held-room.ts";
import type { Provisioned, Steering } from "../core/ledger.ts";
import { foreignness, reasonToLeaveAlone } from "../core/ownership.ts";
import { mayPatchPods } from "../core/patching.ts";
import { isRepack, withDue } from "../core/removal-reasons.ts";
import type { Sliced } from "../core/sliced.ts";
import { StepBudget } from "../core/steps.ts";
import { viewOf, type View } from "../core/view.ts";
import { DEFAULT_PLAN_STEPS } from "../scheduling/plan-types.ts";
import { Blockers } from "./blockers.ts";
import { Budgets } from "./budgets.ts";
import { Evictions } from "./evictions.ts";
import { OpenLedger } from "./ledger.ts";
import { overrunBy, type Overrun } from "./limits.ts";
import { Pacing } from "./pacing.ts";
import { PdbAllowances } from "./pdbs.ts";
import { PromisedRoom, type Stranded } from "./promised-room.ts";
import { Removals, type Turn } from "./removals.ts";
import { SearchQueue, type PassOptions } from "./searches.ts";
import { Verdicts } from "./verdicts.ts";

const OFFLINE: PassOptions = { steps: DEFAULT_PLAN_STEPS, defersSearches: false };

/**
 * Every removal, launch and eviction passes here. The gate checks budgets, permits, limits, PDBs and the room that is
 * promised to pods, gives the verdicts, and alone writes the ledger.
 */
export class Gate {
  /** The read-only side, for methods. */
  readonly context: Context;
  readonly searches: SearchQueue;
  readonly evictions: Evictions;
  readonly #removals: Removals;
  readonly #ledger: OpenLedger;
  readonly #budgets: Budgets;
  readonly #pacing: Pacing;
  readonly #room: PromisedRoom;

  constructor(
    view: View,
    private readonly verdicts: Verdicts,
    options: PassOptions = OFFLINE,
  ) {
    const ledger = (this.#ledger = new OpenLedger(view, verdicts));
    const pdbs = new PdbAllowances(view);
    const budgets = (this.#budgets = new Budgets(view, ledger));
    const steps = new StepBudget(view, options.steps);
    this.searches = new SearchQueue(view, steps, options);
    this.context = {
      ...view,
      ledger,
      pdbs,
      budgets,
      blockers: new Blockers(view, pdbs),
      steps,
      searches: this.searches,
      nameClaim: claimNamer(view.state),
    };
    this.#pacing = new Pacing(this.context);
    this.#room = new PromisedRoom(this.context, this.#pacing);
    this.#removals = new Removals(this.context, verdicts, budgets, this.#room);
    this.evictions = new Evictions(this.context, pdbs, this.#pacing, this.#room);
  }

  /** Records a verdict, unless the subject has one. */
  judge(subject: Subject, verdict: Verdict): void {
    this.verdicts.add(subject, verdict);
  }

  /** Admits a removal, or gives the verdict that holds it. */
  admitRemoval(machine: Machine, reason: RemovalReason, turn?: Turn): Verdict | undefined {
    const hold = this.#removals.take(machine, reason, turn);
    const verdict = hold && isRepack(reason) ? withDue(hold, reason) : hold;
    this.judge(machine.subject, verdict ?? { verdict: "remove", reason });
    return hold;
  }

  /** Gives the names of the nodes that may start now. If there are none, the repack is held. */
  admitRepack(pool: NodePool, { remove, launch, launchNow = launch.length, moves }: Repack): string[] {
    const { machines, blockers } = this.context;
    const byName = new Map(machines.map((machine) => [machine.subject.name, machine]));
    const members = remove.map((target) => ({ ...target, machine: byName.get(target.node) as Machine }));
    const overrun = overrunBy(this.context, launch);
    const unfit = overrun && keep({ kind: "PodsDoNotFit", pod: moves[0]?.pod ?? "", rejection: overrun.rejection });
    const starting = members.filter(({ machine, reason, needs = 0 }) => {
      const hold =
        unfit ??
        blockers.blockerOf(machine, reason) ??
        blockers.delayOf(machine, reason) ??
        (needs > launchNow ? wait({ kind: "Queued", pool: pool.name }) : undefined) ??
        this.#budgets.take(pool, reason.kind);
      this.judge(machine.subject, hold ? withDue(hold, reason) : { verdict: "remove", reason });
      return !hold;
    });
    if (starting.length === 0) return [];

    for (const { machine } of members) this.#ledger.leaving.add(machine);
    this.#ledger.launches.push(...launch);
    const arrivals = new Map<string, string[]>();
    for (const { pod, to } of moves) {
      this.#ledger.moves.set(pod, to);
      memo(arrivals, to, () => []).push(pod);
    }
    for (const [to, pods] of arrivals) {
      const receiver = byName.get(to);
      if (receiver) this.judge(receiver.subject, wait({ kind: "Nominated", pods: sampleOf(pods) }));
    }
    return starting.map(({ machine }) => machine.subject.name);
  }

  /** Gives the launches that are within their pools' limits, and the pending pods of all of them their verdicts. */
  admitLaunches(nodes: readonly PlannedNode[]): PlannedNode[] {
    const overruns = new Map<string, Overrun | undefined>();
    const ofPool = (name: string) => nodes.filter(({ pool }) => pool === name);
    for (const name of new Set(nodes.map(({ pool }) => pool)))
      overruns.set(name, overrunBy(this.context, ofPool(name)));
    for (const { pool, pods, claim, offer } of nodes) {
      const overrun = overruns.get(pool);
      const verdict = overrun
        ? keep({ kind: "NoInstanceType", pools: [overrun] })
        : wait({ kind: "Provisioning", claim, instanceType: offer.instanceType });
      for (const name of pods) if (this.context.state.waiting.has(name)) this.judge({ kind: "Pod", name }, verdict);
    }
    const admitted = nodes.filter(({ pool }) => !overruns.get(pool));
    this.#ledger.launches.push(...admitted);
    return admitted;
  }

  /** Admits as much of the steering as the settings allow, and says whether that is any. It gives no verdict. */
  admitSteering(machine: Machine, { deletionCost, shunned }: Steering): boolean {
    const { state } = this.context;
    if (!machine.node || foreignness(machine) || reasonToLeaveAlone(state, machine)) return false;
    const mayCost =
      mayPatchPods(this.context) && settingOf(state.facts.settings, machine.pool, "steerScaleDown") === "on";
    const steering = { deletionCost: mayCost ? deletionCost : undefined, shunned };
    if (!shunned && steering.deletionCost === undefined) return false;
    this.#ledger.steered.set(machine, steering);
    return true;
  }

  /** Counts a request to EC2 against its pool's limits. */
  admitRequest(claim: string, request: LaunchInstance): void {
    this.#ledger.requests.set(claim, request);
  }

  /** Keeps the room that provisioning has found. */
  promise({ expected, ...provisioned }: Provisioned): void {
    this.#ledger.provisioned = provisioned;
    for (const [claim, pods] of expected) this.promiseClaim(claim, pods);
  }

  holdRoom(held: HeldRoom): void {
    this.#ledger.buffers = held;
  }

  /** Keeps a claim for these pods, unless it is promised to others. */
  promiseClaim(claim: string, pods: readonly Pod[]): void {
    if (!this.#ledger.expectedPods.has(claim)) this.#ledger.expectedPods.set(claim, pods);
  }

  /** Works out, with pauses, what it takes to answer that about a running repack. It changes no answer. */
  *foresee(next: "check" | "eviction" | "turn"): Sliced {
    yield* next === "turn" ? this.#room.playAll() : this.#room.playInTurn();
    if (next === "eviction") yield* this.#pacing.look();
  }

  /** A pod of a node that a repack is draining, which no longer has anywhere to go. */
  strandedOn(machine: Machine, drain: { isOverdue: boolean }): Stranded | undefined {
    return this.#room.strandedOn(machine, drain);
  }
}

/** A context in which nothing has been decided but the room that is `held`, for asking what a pass would be allowed. */
export function contextOf(state: State, held = NO_HELD_ROOM): Context {
  const gate = new Gate(viewOf(state), new Verdicts());
  gate.holdRoom(held);
  return gate.context;
}
