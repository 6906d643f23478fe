/** What the records say of each pod of one workload. */
import type { Foldable } from "../../../projections/fold.ts";
import { isManaging, type State } from "../../../projections/state.ts";
import { commandId, type Command } from "../../../schemas/commands/index.ts";
import type { KarpenterEvent } from "../../../schemas/karpenter-event.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isFinished, isReleased, isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import type { WorkloadName } from "../../../schemas/workload-name.ts";
import { namesInEvent } from "../../mentions.ts";
import { Sieve } from "../../sift.ts";
import type { Moment } from "../../source.ts";
import { belongsTo, isNamedFor } from "../../workloads.ts";
import { SiftedFold } from "../sifted-fold.ts";
import type { Departure, Life, Order } from "./life.ts";
import { FATE_TEXTS, FATE_TYPES, NodeFates } from "./node-fates.ts";

/** The API server cuts the stem of a generated name to this. */
const LONGEST_STEM = 58;
/** A ReplicaSet sheds its spare pod within this time of getting a surged one back. */
const SHEDS_WITHIN_MS = MINUTE;
/** Events and creation times are kept to the second. */
const EVENT_SLACK_MS = 2 * SECOND;

/** Reads the pods' own records, and the few others that say why they came and went. */
export class Lives {
  readonly all: Life[] = [];
  /** Karpenter's evictions of pods that were gone before the source began. */
  readonly earlierEvictions: (KarpenterEvent & { seq: number })[] = [];
  /** By claim, the decision that launched it. */
  readonly launches = new Map<string, { id: string; command: Extract<Command, { type: "Provision" | "Repack" }> }>();
  readonly sieve: Sieve;
  firstAtMs?: number;
  /** When a Deployment was last deleted. */
  deletedAtMs?: number;
  readonly #fates = new NodeFates();
  readonly #fold: SiftedFold;
  readonly #stem: string;
  /** The last to have each name. */
  readonly #latest = new Map<string, Life>();
  /** Those that count towards its replicas. */
  readonly #counted = new Set<Life>();
  readonly #unanswered = new Map<string, Order>();
  #surgeUndoneAtMs = -Infinity;

  constructor(private readonly workload: WorkloadName) {
    const { namespace, name } = workload;
    const stem = `${name}-`.slice(0, LONGEST_STEM);
    this.#stem = `${namespace}/${stem}`;
    const own = [this.#stem, `"name":"${stem}`, `"name":"${name}"`, `"key":"${namespace}/${name}"`];
    const launches = ['"type":"Provision"', '"type":"Repack"'];
    this.sieve = new Sieve([...own, ...launches, ...FATE_TEXTS], ["WriterStarted", ...FATE_TYPES]);
    this.#fold = new SiftedFold(this.sieve, ["cluster", "nodes", "removals"], {
      begin: (state) => this.#begin(state),
      follow: (state, record, fold) => this.#follow(state, record, fold),
    });
  }

  add(record: Foldable): void {
    this.firstAtMs ??= record.atMs;
    this.#fold.add(record);
  }

  #begin(state: State): void {
    this.#fates.begin(state);
    for (const pod of state.pods.values()) this.#notePod(state, keyOf(pod), pod);
    for (const { subject, verdict, atMs } of state.verdicts.values())
      if (subject.kind === "Pod")
        this.#latest.get(subject.name)?.verdicts.push({ atMs, reason: verdict.reason, advice: !isManaging(state) });
  }

  #follow(state: State, record: Foldable, fold: () => void): void {
    const { type, data } = record;
    this.#fates.add(state, record);
    // Folding a decision would keep its attempts and verdicts for good, as what ends them is not taken.
    if (type === "Decision") return this.#noteDecision(state, record);
    fold();
    if (type === "KarpenterEventObserved" && data.subject.kind === "Pod") this.#noteEvent(data, record.seq);
    if (type === "ObjectRemoved" && data.kind === this.workload.kind && data.key === keyOf(this.workload))
      this.deletedAtMs = record.atMs;
    if (type === "Outcome") {
      const order = this.#unanswered.get(data.id);
      if (order) order.hasFailed = data.result === "failed";
      this.#unanswered.delete(data.id);
    }
    const [key] = type.startsWith("Pod") ? namesInEvent(record) : [];
    if (key !== undefined) this.#notePod(state, key, state.pods.get(key));
  }

  /** `pod` is absent once it is gone. */
  #notePod(state: State, key: string, pod: Pod | undefined): void {
    const last = this.#latest.get(key);
    const life = last && last.removedAtMs === undefined ? last : pod && this.#noteNew(state, key, pod);
    if (!life) return;
    const { nodeName, boundAtMs, ready, readyAtMs, unschedulable, gated } = (life.pod = pod ?? life.pod).status;
    const byNow = (atMs = state.nowMs) => Math.min(atMs, state.nowMs);
    if (nodeName !== undefined) life.boundAtMs ??= byNow(boundAtMs);
    if (ready) life.readyAtMs ??= byNow(readyAtMs);
    if (unschedulable ?? gated) life.wasRefused = unschedulable ? "unschedulable" : "gated";
    if (!pod) life.removedAtMs = state.nowMs;
    if (!pod && !key.startsWith(this.#stem)) this.sieve.texts.delete(key);
    if (life.left) return;
    if (!pod || isTerminating(pod) || isFinished(pod)) life.left = this.#departureOf(state, life);
    else if (isReleased(pod)) life.surgedAtMs ??= state.nowMs;
    else life.surgedAtMs = undefined;
    if (life.left || isReleased(life.pod)) this.#counted.delete(life);
    else this.#counted.add(life);
  }

  #noteNew(state: State, key: string, pod: Pod): Life | undefined {
    if (!belongsTo(pod, this.workload)) return undefined;
    const seen = { seq: state.seq, atMs: state.nowMs };
    const life: Life = { key, pod, seen, verdicts: [], orders: [], karpenter: [] };
    // A pod need not be named for its owner.
    if (!key.startsWith(this.#stem)) this.sieve.texts.add(key);
    this.all.push(life);
    this.#latest.set(key, life);
    return life;
  }

  #departureOf(state: State, life: Life): Departure {
    const { pod } = life;
    const { nodeName } = pod.status;
    const { kind } = this.workload;
    const replicas = kind === "Deployment" ? state.deployments.get(keyOf(this.workload))?.replicas : undefined;
    return {
      seq: state.seq,
      atMs: state.nowMs,
      pod,
      fate: nodeName === undefined ? undefined : this.#fates.of(state, nodeName),
      isSurplus: this.#counted.has(life) && this.#counted.size > (replicas ?? Infinity),
      followsUndoneSurge: state.nowMs <= this.#surgeUndoneAtMs + SHEDS_WITHIN_MS,
      replicas,
    };
  }

  #noteDecision(
    state: State,
    { data: { commands, verdicts, sawSeq, advice }, atMs }: Extract<Foldable, { type: "Decision" }>,
  ): void {
    for (const { subjects, verdict } of verdicts)
      for (const { kind, name } of subjects)
        if (kind === "Pod") this.#latest.get(name)?.verdicts.push({ atMs, reason: verdict.reason, advice });
    if (advice) return;
    commands.forEach((command, index) => {
      const id = commandId(sawSeq, index);
      if (command.type === "Provision" || command.type === "Repack")
        for (const { claim } of command.launch)
          if (!this.launches.has(claim)) this.launches.set(claim, { id, command });
      const life = "pod" in command ? this.#latest.get(keyOf(command.pod)) : undefined;
      if (!life || life.left) return;
      if (command.type === "ReturnPod" && command.step === "label") this.#surgeUndoneAtMs = atMs;
      if (command.type !== "EvictPod" && command.type !== "DeletePod" && command.type !== "ForceOutPod") return;
      const { removal } = this.#fates.of(state, life.pod.status.nodeName ?? "");
      const order = { type: command.type, hasFailed: false, removal };
      life.orders.push(order);
      this.#unanswered.set(id, order);
    });
  }

  #noteEvent(event: KarpenterEvent, seq: number): void {
    const life = this.#latest.get(event.subject.name);
    // A StatefulSet's pods follow one another under one name.
    const isOfEarlier = !life || (life.pod.createdAtMs ?? 0) > event.saidAtMs + EVENT_SLACK_MS;
    const owner = isOfEarlier ? life && this.all.findLast((each) => each.key === life.key && each !== life) : life;
    if (owner) owner.karpenter.push(event);
    else if (event.reason === "Evicted" && isNamedFor(event.subject.name, this.workload))
      this.earlierEvictions.push({ ...event, seq });
  }
}

/** Reads the whole source, or from the last keyframe before `fromMs` until `untilMs`. */
export async function readLives(
  moment: Moment,
  workload: WorkloadName,
  { fromMs, untilMs = Infinity }: { fromMs?: number; untilMs?: number } = {},
): Promise<Lives> {
  const lives = new Lives(workload);
  for await (const records of moment.sift(lives.sieve, fromMs === undefined ? undefined : { keyframeAtMs: fromMs })) {
    for (const record of records) {
      if ((lives.sieve.isDone = record.atMs > untilMs)) break;
      lives.add(record);
    }
  }
  return lives;
}
