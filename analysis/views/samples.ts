import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import { usageOf } from "../../projections/usage.ts";
import type { DisruptionMark, SeriesPoint } from "../../schemas/api/cluster.ts";
import { commandId, type Command } from "../../schemas/commands/index.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { formatTime, SECOND } from "../../schemas/values/time.ts";
import { groupBy } from "../groups.ts";
import { summarizeCommand } from "../summaries.ts";
import { pendingPodsOf } from "./cluster.ts";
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

/** The later waves of a plan are not marked again. */
function disruptionIn(command: Command) {
  if (command.type !== "Repack" && (command.type !== "Disrupt" || command.plan !== undefined)) return undefined;
  const isPlan = command.type === "Repack";
  const reason = command.remove[0]?.reason.kind ?? "Underutilized";
  return {
    key: `${reason} ${command.remove.map(({ instanceId }) => instanceId).join()}`,
    reason,
    nodes: command.remove.length,
    launches: isPlan ? command.launch.length : 0,
    savingPerHour: isPlan ? toDollars(command.savingMicros) : undefined,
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
    if (record.type === "Decision") this.#mark(record);
    else if (record.type !== "Tick" && record.type !== "KeyframeEnded") this.#hasChanged = true;
    else if (this.#hasChanged && record.atMs >= (this.points.at(-1)?.atMs ?? -Infinity) + intervalMs(state)) {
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

  #mark({ atMs, data: { commands, sawSeq, advice } }: Extract<Foldable, { type: "Decision" }>): void {
    const advised = new Set<string>();
    commands.forEach((command, index) => {
      const disruption = disruptionIn(command);
      if (!disruption) return;
      const { key, ...figures } = disruption;
      if (advice) advised.add(key);
      if (advice && this.#advised.has(key)) return;
      const told = { at: formatTime(atMs), commandId: commandId(sawSeq, index), summary: summarizeCommand(command) };
      this.marks.push({ atMs, value: { ...told, ...figures, advice } });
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
