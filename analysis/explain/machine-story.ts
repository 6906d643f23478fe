import { moveClock } from "../../projections/clock.ts";
import type { Foldable } from "../../projections/fold.ts";
import { machinesOf, type Machine } from "../../projections/machines.ts";
import { Folder } from "../../projections/reader.ts";
import type { MutableState, State } from "../../projections/state.ts";
import { Table } from "../../projections/table.ts";
import type { PodClock } from "../../schemas/clock.ts";
import { commandId } from "../../schemas/commands/index.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { instanceIdOf } from "../../schemas/objects/instance.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import { namesOf, type Identity } from "../directory.ts";
import { namesInCommand, namesInEvent } from "../mentions.ts";
import { plannedIn } from "../plan.ts";
import { summarizeEvent } from "../summaries.ts";
import type { Move } from "./moves.ts";
import { Trail } from "./trail.ts";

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

/** Everything that the records say of one machine. */
export class MachineStory {
  readonly trail = new Trail();
  readonly moves: Move[] = [];
  launch?: PlannedNode;
  /** The last command to remove it that was not rolled back. */
  removal?: { id: string; seq?: number; advice: boolean; reason: RemovalReason };
  cancellation?: { seq: number; because: string };
  /** As it was when its Node or claim was about to go. */
  lastSeen?: Machine;
  gone?: { seq: number; atMs: number };
  readonly #folder = new Folder();
  readonly #names: string[];

  constructor(private readonly identity: Identity) {
    this.#names = namesOf(identity);
  }

  add(record: Foldable): void {
    const { state } = this.#folder;
    if (!state) {
      this.#folder.add(record);
      if (this.#folder.state) this.#begin(this.#folder.state);
      return;
    }
    const names = namesInEvent(record);
    const wasMine = names.some((name) => this.#isMine(state, name));
    const podKey = record.type.startsWith("Pod") ? names[0] : undefined;
    const podBefore = podKey === undefined ? undefined : state.pods.get(podKey);
    if (wasMine && (record.type === "NodeRemoved" || record.type === "ObjectRemoved"))
      this.lastSeen ??= machineOf(state, this.identity);
    this.#folder.add(record);

    const isMine = (name: string | undefined) => this.#isMine(state, name);
    this.trail.follow(record, {
      command: (command) => namesInCommand(command).some(isMine),
      subject: ({ kind, name }) => kind !== "NodePool" && isMine(name),
    });
    if (record.type === "Decision") this.#noteDecision(record);
    if (!wasMine && !names.some(isMine)) return;
    const { node } = this.identity;
    if (podKey === undefined) this.#noteObservation(state, record);
    else if (node !== undefined) this.moves.push(...movesFor(state, node, podBefore, state.pods.get(podKey)));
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

  #noteDecision({ seq, data }: Extract<Foldable, { type: "Decision" }>): void {
    const { claim, instanceId } = this.identity;
    if (!data.advice) this.launch ??= plannedIn(data.commands).find((planned) => planned.claim === claim);
    data.commands.forEach((command, index) => {
      if (command.type === "RollBackRemoval" && command.instanceId === instanceId) this.removal = undefined;
      if (command.type === "CancelLaunch" && command.claim === claim)
        this.cancellation = { seq, because: command.because };
      const target = command.type === "Disrupt" && command.remove.find((each) => each.instanceId === instanceId);
      if (target) this.removal = { id: commandId(data.sawSeq, index), seq, advice: data.advice, reason: target.reason };
    });
  }

  #noteObservation(state: MutableState, record: Foldable): void {
    const { type, data } = record;
    const note = (summary: string, topic?: string) => this.trail.note(record, summary, topic);
    if (type === "NodeAdded") {
      note(`Node ${data.name} is first seen`);
      for (const pod of state.pods.in(data.name)) this.moves.push(...movesFor(state, data.name, undefined, pod));
    }
    if (type === "NodeChanged" && data.deletedAtMs !== undefined) note("The Node is being deleted", "node");
    if (type === "NodeConditionChanged" && data.condition)
      note(`${data.type} is ${data.condition.status}${data.condition.reason ? ` (${data.condition.reason})` : ""}`);
    if (type === "QueueMessageReceived") note(`The interruption queue brings: ${summarizeEvent(record)}`);
    if (type === "InstanceStatusObserved") note(`EC2's status of ${summarizeEvent(record)}`);
    if (type === "NodeClaimObserved")
      note(`NodeClaim ${data.name} is ${data.deletedAtMs === undefined ? "first seen" : "being deleted"}`, "claim");
    if (type === "InstanceObserved") note(`EC2 says that ${data.id} is ${data.state}`, "instance");
    if (type === "InstanceNotFound") note(`EC2 does not know ${data.id}`, "instance");
    if (type === "NodeRemoved" || (type === "ObjectRemoved" && data.kind === "NodeClaim")) {
      note(`The ${type === "NodeRemoved" ? "Node" : "NodeClaim"} is gone`);
      this.gone = record;
    }
  }
}
