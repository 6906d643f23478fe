import { priceOf } from "../../projections/cost.ts";
import type { Foldable } from "../../projections/fold.ts";
import { machinesOf, type Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import type { RecordRow } from "../../schemas/api/audit.ts";
import { LIMITS } from "../../schemas/api/common.ts";
import type { DecisionNode, DecisionView, PodMove } from "../../schemas/api/explanations.ts";
import { commandId, type Command } from "../../schemas/commands/index.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { formatTime, MINUTE } from "../../schemas/values/time.ts";
import { savedWithout } from "../bill.ts";
import { followsExternalEnd } from "../explain/ending.ts";
import { accountOf } from "../explain/launch.ts";
import { namesInCommand, namesInEvent } from "../mentions.ts";
import { optionalDollars } from "../money.ts";
import { summarizeCommand, summarizeDecision, summarizeEvent } from "../summaries.ts";
import { optionalTime } from "../time.ts";
import { bearingsOf, markedBy, type Marked } from "./bearings.ts";
import { costOf, nodeView, plannedMoves, plannedView, predictedSavingOf, type Opening } from "./decision-parts.ts";
import { Landings } from "./landings.ts";

type Decided = Extract<Foldable, { type: "Decision" }>;

/** How long after its end a pod may still land by its doing. */
const LANDING_MS = 10 * MINUTE;
const EVIDENCE_LISTED = 20;
const MILESTONES: readonly Foldable["type"][] = ["NodeAdded", "NodeRemoved", "InstanceObserved"];

/** Follows a command that removes or launches nodes, from the state that it was made in until its pods have landed. */
export class DecisionStory {
  readonly #targets: readonly Exclude<Opening, { type: "Provision" }>["remove"][number][];
  readonly #launches: readonly PlannedNode[];
  readonly #names: Set<string | undefined>;
  /** Every machine as it was, since any may turn out to receive pods. */
  readonly #before: Map<string, { view: DecisionNode; instanceId: string | undefined }>;
  readonly #landings: Landings;
  readonly #marked: readonly Marked[];
  readonly #predicted: number | undefined;
  readonly #records: RecordRow[] = [];
  readonly #commandIds = new Set<string>();
  /** Instances and claims whose workflows have yet to end. */
  readonly #open: Set<string>;
  readonly #removed = new Set<string>();
  readonly #nodeOfClaim = new Map<string, string>();
  readonly #setbacks: string[] = [];
  /** The part of its nodes' list price that is paid whether they run or not. */
  readonly #discountMicros: number;
  /** Set once a plan has ended, which its last removals outlast. */
  #realisedMicros?: number;
  #endedAtMs?: number;

  constructor(
    private readonly id: string,
    private readonly command: Opening,
    private readonly record: Decided,
    state: State,
  ) {
    this.#targets = command.type === "Provision" ? [] : command.remove;
    this.#launches = command.type === "Disrupt" ? [] : command.launch;
    const claims = this.#launches.map(({ claim }) => claim);
    this.#names = new Set([...claims, ...this.#targets.flatMap((each) => [each.instanceId, each.node, each.claim])]);
    this.#names.delete(undefined);
    this.#open = new Set([...claims, ...this.#targets.map(({ instanceId }) => instanceId)]);
    const machines = machinesOf(state);
    this.#before = new Map(
      machines.map((machine) => {
        const view = nodeView(state, machine, this.#isTarget(machine) ? "removed" : "receiving");
        return [view.name, { view, instanceId: machine.instanceId }];
      }),
    );
    const leaving = machines.filter((machine) => this.#isTarget(machine));
    this.#discountMicros = leaving.reduce(
      (sum, each) => sum + (priceOf(state, each) ?? 0),
      -savedWithout(state, leaving),
    );
    this.#landings = new Landings(state, plannedMoves(command, leaving), this.#nodeOf);
    this.#marked = markedBy(state, command);
    this.#predicted = predictedSavingOf(state, command);
    this.#note(record, `[${id}] ${summarizeCommand(command)}`);
  }

  /** Whether no later record can add to it. */
  isOver(nowMs: number): boolean {
    if (this.record.data.advice) return true;
    return this.#endedAtMs !== undefined && (!this.#landings.isWaiting(nowMs) || nowMs > this.#endedAtMs + LANDING_MS);
  }

  /** Takes a later record, and the state after it. */
  add(record: Foldable, state: State): void {
    const { type, data } = record;
    if (type === "NodeClaimObserved" && data.nodeName !== undefined && this.#names.has(data.name)) {
      this.#nodeOfClaim.set(data.name, data.nodeName);
      this.#names.add(data.nodeName);
    }
    this.#landings.add(record, state);
    if (this.#hasEnded) return;
    if (record.type === "Decision") this.#addDecision(record, state);
    const isOwn =
      type === "Outcome"
        ? this.#commandIds.delete(data.id)
        : MILESTONES.includes(type) && namesInEvent(record).some((name) => this.#names.has(name));
    if (isOwn) this.#note(record, summarizeEvent(record));
  }

  #savedBy(nodes: readonly DecisionNode[]): number | undefined {
    const listed = costOf(nodes);
    return listed && toDollars(Math.max(toMicros(listed) - this.#discountMicros, 0));
  }

  view(state: State): DecisionView {
    const { id, command, record } = this;
    const moves = this.#landings.moves.map((move) => ({
      ...move,
      plannedTo: move.plannedTo === undefined ? undefined : this.#nodeOf(move.plannedTo),
    }));
    const receivers = new Set(moves.map(({ landedOn, plannedTo }) => landedOn ?? plannedTo));
    const touched = [...this.#before.values()].filter(
      ({ view }) => view.role === "removed" || receivers.has(view.name),
    );
    const before = touched.map(({ view }) => view);
    const gone = touched.filter(({ instanceId = "" }) => this.#removed.has(instanceId)).map(({ view }) => view);
    const saves = command.type === "Disrupt" && this.#predicted !== undefined;
    const marked = [
      ...this.#marked.map(({ mark, node }) => ({ mark, node: this.#nodeOf(node) })),
      ...moves.flatMap(({ surged, from = "" }) => (surged ? { mark: "surging" as const, node: from } : [])),
    ];
    const evidence = [
      ...this.#setbacks,
      ...new Set(this.#targets.map(({ reason }) => describeReason(reason, record.atMs))),
      ...this.#launches.flatMap((planned) => accountOf(planned).why),
    ];
    return {
      commandId: id,
      seq: record.seq,
      at: formatTime(record.atMs),
      endedAt: optionalTime(this.#endedAtMs),
      reason: this.#targets[0]?.reason.kind ?? "Provisioning",
      status: this.#status,
      external: followsExternalEnd(command),
      message: summarizeCommand(command),
      evidence: evidence.slice(0, EVIDENCE_LISTED),
      nodePool: this.#targets[0]?.pool ?? this.#launches[0]?.pool,
      before,
      after: this.#hasEnded ? this.#actual(state, receivers) : this.#expected(state, before, moves),
      moves,
      bearings: bearingsOf(marked),
      predictedSavingPerHour: this.#predicted,
      realisedSavingPerHour: saves && this.#hasEnded ? this.#savedBy(gone) : optionalDollars(this.#realisedMicros),
      alternatives: (command.type === "Repack" ? command.alternatives : []).map(({ savingMicros, ...rest }) => ({
        ...rest,
        savingPerHour: toDollars(savingMicros),
      })),
      records: this.#records,
    };
  }

  get #hasEnded(): boolean {
    return this.#endedAtMs !== undefined;
  }

  get #status(): DecisionView["status"] {
    if (this.record.data.advice) return "advice";
    if (!this.#hasEnded) return "running";
    return this.#setbacks.length > 0 ? "abandoned" : "done";
  }

  readonly #nodeOf = (name: string): string => this.#nodeOfClaim.get(name) ?? name;

  #isTarget({ instanceId }: Machine): boolean {
    return this.#targets.some((target) => target.instanceId === instanceId);
  }

  #expected(state: State, before: readonly DecisionNode[], moves: readonly PodMove[]): DecisionNode[] {
    const arrivals = (name: string) => moves.filter((move) => (move.landedOn ?? move.plannedTo) === name).length;
    const staying = before
      .filter(({ role }) => role === "receiving")
      .map(({ cpu, memory, ...node }) => ({ ...node, pods: node.pods + arrivals(node.name) }));
    return [
      ...this.#launches.map((each) => ({ ...plannedView(state, each), name: this.#nodeOf(each.claim) })),
      ...staying,
    ];
  }

  #actual(state: State, receivers: ReadonlySet<string | undefined>): DecisionNode[] {
    return machinesOf(state).flatMap((machine) => {
      const { subject, claim, instanceId = "" } = machine;
      if (this.#removed.has(instanceId)) return [];
      const isLaunched = this.#launches.some((planned) => planned.claim === claim?.name);
      if (!isLaunched && !receivers.has(subject.name) && !this.#isTarget(machine)) return [];
      return nodeView(state, machine, this.#before.has(subject.name) ? "receiving" : "launched");
    });
  }

  #addDecision(record: Decided, state: State): void {
    const { commands, sawSeq } = record.data;
    const own = commands.flatMap((command, index) => (this.#follow(command, record.atMs) ? index : []));
    for (const index of own) this.#commandIds.add(commandId(sawSeq, index));
    if (own.length > 0) this.#note(record, summarizeDecision(record.data, { commands: own, isAbout: () => false }));
    const isRemoving = this.#targets.some(({ instanceId }) => state.removals.get(instanceId)?.plan === this.id);
    if (this.command.type === "Repack" ? this.#realisedMicros === undefined || isRemoving : this.#open.size > 0) return;
    this.#endedAtMs = record.atMs;
    this.#landings.end();
  }

  /** Says whether a later command is part of this one. */
  #follow(command: Command, atMs: number): boolean {
    if (command.type === "EndPlan" && command.plan === this.id) {
      this.#realisedMicros = command.realisedMicros;
      if (command.because) this.#setbacks.push(`It was given up: ${describeReason(command.because, atMs)}`);
      return true;
    }
    if (/^(Show|Report)/.test(command.type) || !namesInCommand(command).some((name) => this.#names.has(name)))
      return false;
    if (command.type === "CompleteRemoval") this.#removed.add(command.instanceId);
    if (command.type === "CompleteRemoval" || command.type === "RollBackRemoval") this.#open.delete(command.instanceId);
    if (command.type === "EndLaunch") this.#open.delete(command.claim);
    if (command.type === "RollBackRemoval" && this.command.type === "Disrupt")
      this.#setbacks.push(`The removal of ${command.instanceId} was undone: ${describeReason(command.because, atMs)}`);
    if (command.type === "EndLaunch" && !command.initialized && this.command.type === "Provision")
      this.#setbacks.push(`${command.claim} never became a node.`);
    return true;
  }

  #note({ seq, atMs, type }: Foldable, summary: string): void {
    if (this.#records.length < LIMITS.records) this.#records.push({ seq, at: formatTime(atMs), type, summary });
  }
}
