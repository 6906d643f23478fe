import { moveClock } from "../../projections/clock.ts";
import type { Foldable } from "../../projections/fold.ts";
import { machinesOf, type Machine } from "../../projections/machines.ts";
import { putPod } from "../../projections/pods.ts";
import { isManaging, type MutableState, type State } from "../../projections/state.ts";
import { Table } from "../../projections/table.ts";
import type { PodClock } from "../../schemas/clock.ts";
import { commandId } from "../../schemas/commands/index.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { splitKey } from "../../schemas/objects/common.ts";
import { instanceIdOf } from "../../schemas/objects/instance.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { sampleOf } from "../../schemas/reasons/holds.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import { namesOf, type Identity } from "../directory.ts";
import { namesInCommand, namesInEvent } from "../mentions.ts";
import { plannedIn } from "../plan.ts";
import { Sieve } from "../sift.ts";
import { EDIT_TYPES, Edits } from "./edits.ts";
import { KarpenterTrail } from "./karpenter.ts";
import type { Move } from "./moves.ts";
import { SiftedFold } from "./sifted-fold.ts";
import { isEnd, noteSighting } from "./sightings.ts";
import { Trail } from "./trail.ts";

const UNKNOWN_POD = {
  uid: "",
  labels: {},
  shape: { requests: {}, tolerations: [], priority: 0, critical: false, gracePeriodMs: 0 },
  status: { phase: "Pending", ready: false },
} satisfies Omit<Pod, "namespace" | "name">;

/** An object's name, as its record spells it. */
const nameField = (key: string): string => `"name":${JSON.stringify(splitKey(key).name)}`;

export function machineOf(state: State, { node, claim, instanceId }: Identity): Machine | undefined {
  return machinesOf(state).find((machine) => {
    if (instanceId !== undefined && machine.instanceId !== undefined) return machine.instanceId === instanceId;
    return claim === undefined ? machine.node?.name === node : machine.claim?.name === claim;
  });
}

/** What a change to a pod does to a clock, asked of the projection itself on a copy of that clock. */
function movesFor(state: MutableState, node: string, before: Pod | undefined, after: Pod | undefined): Move[] {
  const clocks = new Table<PodClock>();
  const clock = state.clocks.get(node);
  if (clock) clocks.set(node, clock);
  return moveClock({ ...state, clocks }, before, after).map((move) => ({ ...move, seq: state.seq }));
}

/** Everything that the records say of one machine. It folds only what its sieve takes, so its state holds little else. */
export class MachineStory {
  readonly sieve: Sieve;
  readonly trail: Trail;
  readonly edits = new Edits();
  readonly karpenter = new KarpenterTrail();
  readonly moves: Move[] = [];
  launch?: PlannedNode;
  /** The command that planned it. */
  launchedBy?: string;
  /** The last command to remove it that was not rolled back. */
  removal?: { id: string; seq?: number; advice: boolean; reason: RemovalReason; plan?: string };
  cancellation?: { seq: number; because: string };
  /** As it was when its Node or claim was about to go. */
  lastSeen?: Machine;
  /** The last verdict on it before somebody deleted it. */
  verdict?: { verdict: Verdict; seq: number; atMs: number };
  gone?: { seq: number; atMs: number };
  readonly #fold: SiftedFold;
  readonly #names: string[];
  /** Where the plan that launched it expects each of its pods to land. */
  #destinations = new Map<string, string>();

  /** `pdbs` are the keys of those whose edits matter. */
  constructor(
    private readonly identity: Identity,
    pdbs: readonly string[],
  ) {
    this.#names = namesOf(identity);
    const texts = [...this.#names, ...pdbs.map((key) => nameField(key))];
    this.sieve = new Sieve(texts, EDIT_TYPES);
    this.#fold = new SiftedFold(this.sieve, ["cluster", "pools", "classes", "resolutions"], {
      begin: (state) => this.#begin(state),
      follow: (state, record, fold) => this.#follow(state, record, fold),
    });
    this.trail = new Trail(this.sieve);
  }

  add(record: Foldable): void {
    this.#fold.add(record);
  }

  /** A plan keeps each of its new nodes for all of its pods, and the verdict says so. Only some are meant for this one. */
  withOwnPods(verdict: Verdict): Verdict {
    const { reason } = verdict;
    if (reason.kind !== "Nominated" || !reason.pods.names.every((pod) => this.#destinations.has(pod))) return verdict;
    const own = [...this.#destinations].flatMap(([pod, to]) => (to === this.identity.claim ? pod : []));
    const isOwn = reason.pods.count <= own.length && reason.pods.names.every((pod) => own.includes(pod));
    return isOwn || own.length === 0 ? verdict : { ...verdict, reason: { kind: "Nominated", pods: sampleOf(own) } };
  }

  #follow(state: MutableState, record: Foldable, fold: () => void): void {
    this.edits.add(state, record);
    if (record.type === "PodBound" && !state.pods.has(record.data.key)) this.#recallPod(state, record.data.key);
    const names = namesInEvent(record);
    const wasMine = names.some((name) => this.#isMine(state, name));
    const podKey = record.type.startsWith("Pod") ? names[0] : undefined;
    const podBefore = podKey === undefined ? undefined : state.pods.get(podKey);
    if (wasMine && (record.type === "NodeRemoved" || record.type === "ObjectRemoved"))
      this.lastSeen ??= machineOf(state, this.identity);
    fold();

    const isMine = (name: string | undefined) => this.#isMine(state, name);
    this.trail.follow(record, {
      command: (command) => namesInCommand(command).some(isMine),
      subject: ({ kind, name }) => kind !== "NodePool" && isMine(name),
      retell: (verdict) => this.withOwnPods(verdict),
    });
    if (record.type === "Decision") this.#noteDecision(record, isMine);
    if (!wasMine && !names.some(isMine)) return;
    const { node } = this.identity;
    this.karpenter.add(record, !isManaging(state));
    if (podKey === undefined) this.#noteObservation(state, record);
    else if (node !== undefined) this.moves.push(...movesFor(state, node, podBefore, state.pods.get(podKey)));
  }

  /** Until it is bound, nothing links a pod to this machine. One that waited very long is known by name alone. */
  #recallPod(state: MutableState, key: string): void {
    const added = this.sieve.recall("PodAdded", nameField(key), (record) => namesInEvent(record)[0] === key);
    const { namespace = "", name } = splitKey(key);
    putPod(state, added?.type === "PodAdded" ? added.data : { ...UNKNOWN_POD, namespace, name });
  }

  /** A Node's name is this machine's only while that Node is. */
  #isMine({ nodes }: State, name: string | undefined): boolean {
    if (name === undefined || !this.#names.includes(name)) return false;
    const { node, claim, instanceId } = this.identity;
    if (name !== node || name === instanceId) return true;
    const held = nodes.get(name);
    return held ? (instanceIdOf(held.providerId) ?? instanceId) === instanceId : name === claim;
  }

  #begin(state: State): void {
    const { node, claim = "", instanceId = "" } = this.identity;
    if (node !== undefined && this.#isMine(state, node)) this.moves.push(...(state.clocks.get(node)?.moves ?? []));
    this.launch = state.launches.get(claim)?.plan;
    const removal = state.removals.get(instanceId);
    this.removal = removal && { id: removal.id, advice: false, reason: removal.reason };
  }

  #noteDecision({ seq, atMs, data }: Extract<Foldable, { type: "Decision" }>, isMine: (name: string) => boolean): void {
    const { claim, instanceId } = this.identity;
    for (const { subjects, verdict } of data.verdicts)
      if (
        verdict.reason.kind !== "Deleted" &&
        !this.gone &&
        subjects.some(({ kind, name }) => kind !== "NodePool" && isMine(name))
      )
        this.verdict = { verdict, seq, atMs };
    if (!data.advice) this.launch ??= plannedIn(data.commands).find((planned) => planned.claim === claim);
    data.commands.forEach((command, index) => {
      if (command.type === "RollBackRemoval" && command.instanceId === instanceId) this.removal = undefined;
      if (command.type === "CancelLaunch" && command.claim === claim && command.because !== "overdue")
        this.cancellation = { seq, because: command.because };
      const id = commandId(data.sawSeq, index);
      if (!data.advice && plannedIn([command]).some((planned) => planned.claim === claim)) this.launchedBy = id;
      if (command.type === "Repack" && this.launchedBy === id)
        this.#destinations = new Map(command.moves.map(({ pod, to }) => [pod, to]));
      if (command.type !== "Disrupt") return;
      const target = command.remove.find((each) => each.instanceId === instanceId);
      if (target) this.removal = { id, seq, advice: data.advice, reason: target.reason, plan: command.plan };
    });
  }

  #noteObservation(state: MutableState, record: Foldable): void {
    const { type, data } = record;
    noteSighting(this.trail, record);
    if (isEnd(record)) this.gone = record;
    if (type === "NodeAdded")
      for (const pod of state.pods.in(data.name)) this.moves.push(...movesFor(state, data.name, undefined, pod));
  }
}
