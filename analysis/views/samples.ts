import type { Foldable } from "../../projections/fold.ts";
import { pendingPodsOf } from "../../projections/pod-counts.ts";
import type { State } from "../../projections/state.ts";
import { usageOf } from "../../projections/usage.ts";
import type { DisruptionMark, SeriesPoint } from "../../schemas/api/cluster.ts";
import { commandId } from "../../schemas/commands/index.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { formatTime, SECOND } from "../../schemas/values/time.ts";
import { followsExternalEnd } from "../explain/ending.ts";
import { groupBy } from "../groups.ts";
import { summarizeCommand } from "../summaries.ts";
import { bearingsOf, markedBy } from "./bearings.ts";
import { isOpening, predictedSavingOf, type Opening } from "./decision-parts.ts";
import { totalsOf } from "./fullness.ts";

const SAMPLES_KEPT = 20_000;
const MARKS_KEPT = 20_000;

export interface Timed<T> {
  atMs: number;
  value: T;
}

export function sampleOf(state: State): Timed<SeriesPoint> {
  const usage = usageOf(state);
  const value = { at: usage.at, nodes: usage.nodes, pendingPods: pendingPodsOf(state).length, ...totalsOf(usage) };
  return { atMs: state.nowMs, value };
}

/** A sample costs time in proportion to the nodes, so a large cluster gets fewer. */
const intervalMs = ({ nodes }: State): number => Math.max(5 * SECOND, 50 * nodes.size);

/** Until Kerf has listed the cluster and learnt its prices, a sample would show it as empty or free. */
const isKnown = ({ lost, facts }: State): boolean =>
  facts.catalog !== undefined && !lost.has("Node") && !lost.has("Pod");

/** The same for a piece of advice that is given again, though its claims are named anew. */
const gistOf = (command: Opening): string =>
  command.type === "Provision"
    ? command.launch.map(({ pool }) => pool).join()
    : `${command.remove[0]?.reason.kind ?? ""} ${command.remove.map(({ instanceId }) => instanceId).join()}`;

/** Undefined for a launch that only answers pending pods, which is routine. */
function figuresOf(state: State, command: Opening) {
  const marks = bearingsOf(markedBy(state, command)).map(({ mark }) => mark);
  if (command.type === "Provision" && !marks.includes("ahead") && !marks.includes("buffer")) return undefined;
  const targets = command.type === "Provision" ? [] : command.remove;
  return {
    summary: summarizeCommand(command),
    reason: targets[0]?.reason.kind ?? "Provisioning",
    nodes: targets.length,
    launches: command.type === "Disrupt" ? 0 : command.launch.length,
    savingPerHour: predictedSavingOf(state, command),
    external: followsExternalEnd(command),
    marks,
  };
}

/** The series and the disruptions of one stretch of a log, in bounded memory. */
export class Samples {
  points: Timed<SeriesPoint>[] = [];
  marks: Timed<DisruptionMark>[] = [];
  #hasChanged = true;
  /** Advice is logged whole whenever any of it changes. */
  #advised = new Set<string>();

  /** Takes a record and the state after it. */
  add(record: Foldable, state: State): void {
    if (record.type === "ClockStepped") this.#setBack(record.atMs);
    if (record.type === "PodChanged" && record.data.surged === "released") this.#noteSurge(state, record.data);
    if (record.type === "Decision") this.#mark(record, state);
    else if (record.type !== "Tick" && record.type !== "KeyframeEnded") this.#hasChanged = true;
    else if (this.#hasChanged && this.#isDue(record.atMs, state)) {
      this.#hasChanged = false;
      this.points.push(sampleOf(state));
      this.#trim();
    }
  }

  prepend(earlier: Samples): void {
    this.points = earlier.points.concat(this.points);
    this.marks = earlier.marks.concat(this.marks);
    this.#trim();
  }

  #isDue(atMs: number, state: State): boolean {
    const last = this.points.at(-1);
    return last ? atMs >= last.atMs + intervalMs(state) : isKnown(state);
  }

  /** A sample from a false future would keep out every later one. */
  #setBack(nowMs: number): void {
    this.points = this.points.filter(({ atMs }) => atMs <= nowMs);
    this.marks = this.marks.map((mark) => (mark.atMs > nowMs ? { ...mark, atMs: nowMs } : mark));
  }

  #trim(): void {
    if (this.marks.length > MARKS_KEPT) this.marks = this.marks.slice(-MARKS_KEPT / 2);
    if (this.points.length > SAMPLES_KEPT)
      this.points = this.points.filter((_, at, all) => at % 2 === 0 || at >= all.length - SAMPLES_KEPT / 4);
  }

  #noteSurge({ machineList }: State, { status: { nodeName = "" } }: Pod): void {
    const { id, plan = id } = machineList.of({ kind: "Node", name: nodeName })?.removal ?? {};
    const marks = this.marks.findLast(({ value }) => value.commandId === plan)?.value.marks;
    if (marks && !marks.includes("surging")) marks.push("surging");
  }

  #mark({ atMs, data: { commands, sawSeq, advice } }: Extract<Foldable, { type: "Decision" }>, state: State): void {
    const advised = new Set<string>();
    commands.forEach((command, index) => {
      // The later waves of a plan are not marked again.
      if (!isOpening(command) || (command.type !== "Repack" && command.plan !== undefined)) return;
      const gist = gistOf(command);
      const isRepeated = advice && this.#advised.has(gist);
      const figures = isRepeated ? undefined : figuresOf(state, command);
      if (advice && (isRepeated || figures)) advised.add(gist);
      const told = { at: formatTime(atMs), commandId: commandId(sawSeq, index), advice };
      if (figures) this.marks.push({ atMs, value: { ...told, ...figures } });
    });
    this.#advised = advised;
  }
}

/** At most `count` points from `fromMs` to `untilMs`, both ends included. Of those that merge, the dearest stands. */
export function thinned(all: readonly Timed<SeriesPoint>[], fromMs: number, untilMs: number, count: number) {
  const sinceMs = Math.max(fromMs, all[0]?.atMs ?? fromMs);
  const heldAt = (atMs: number): SeriesPoint[] => {
    const held = all.findLast((sample) => sample.atMs <= atMs);
    return held ? [{ ...held.value, at: formatTime(atMs) }] : [];
  };
  const inner = all.filter(({ atMs }) => atMs > sinceMs && atMs < untilMs);
  const slots = count - 2;
  const slotOf = ({ atMs }: Timed<SeriesPoint>) =>
    inner.length <= slots ? atMs : Math.floor(((atMs - sinceMs) * slots) / (untilMs - sinceMs));
  const merged = Array.from(groupBy(slots > 0 ? inner : [], slotOf).values(), (group) => ({
    ...group.reduce((best, next) => (next.value.costPerHour >= best.value.costPerHour ? next : best)).value,
    pendingPods: group.reduce((most, { value }) => Math.max(most, value.pendingPods), 0),
  }));
  return [...(sinceMs < untilMs ? heldAt(sinceMs) : []), ...merged, ...heldAt(untilMs)];
}
