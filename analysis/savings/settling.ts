import type { State } from "../../projections/state.ts";
import { DAY, SECOND } from "../../schemas/values/time.ts";
import type { StagedArm } from "../what-if/arm.ts";
import { Gauge, type Opening } from "../what-if/gauge.ts";
import { lastingPendingIn, type Course } from "./estimate.ts";
import { USUAL_WORK, workOf } from "./work.ts";

const STEP_MS = 30 * SECOND;
/** Long enough for a budget's daily window to open. */
export const LONGEST_SETTLING_MS = DAY;
const POINTS = 60;
/** Two cycles are alike within this share of their cost. */
const ALIKE = 0.005;
/** By then a cost that still differs from cycle to cycle, and does not fall, is taken to swing for good. */
const CYCLES_TO_SWING = 4;

/** A verdict is not written again each time that its clock is reset, so it may name a time that has passed. */
function awaitedTimesIn(state: State | undefined): Set<number> {
  const waits = state?.verdicts.values().filter(({ verdict }) => verdict.verdict === "wait") ?? [];
  return new Set(waits.map(({ verdict }) => verdict.untilMs ?? 0).filter((atMs) => atMs > (state?.nowMs ?? 0)));
}

/** Makes a function to call after each cycle. It gives how many of the last cycles are typical, or 0 if it is too soon. */
function cycleJudge(): (priceMicros: number, state: State | undefined) => number {
  let last = { cycles: 0, priceMicros: Infinity, awaited: new Set<number>() };
  return (priceMicros, state) => {
    const before = last;
    last = { cycles: before.cycles + 1, priceMicros, awaited: awaitedTimesIn(state) };
    // A clock that the CronJobs keep resetting names another time after each cycle. One that will run out does not.
    if ([...last.awaited].some((atMs) => before.awaited.has(atMs))) return 0;
    if (Math.abs(priceMicros - before.priceMicros) <= ALIKE * priceMicros) return 1;
    return last.cycles >= CYCLES_TO_SWING && priceMicros > before.priceMicros ? 2 : 0;
  };
}

export interface SettleOptions {
  opening: Opening;
  sinceMs: number;
  /** That of the CronJobs, if any fire. */
  cycleMs?: number;
  signal?: AbortSignal;
  onProgress: (share: number) => void;
}

/** Plays on until nothing changes, or each cycle of the CronJobs costs the same. The rate is the one from then on. */
export async function settle(staged: StagedArm, options: SettleOptions): Promise<Course & { work: number }> {
  const { opening, sinceMs, cycleMs, signal, onProgress } = options;
  const times = Array.from({ length: LONGEST_SETTLING_MS / STEP_MS + 1 }, (_, step) => sinceMs + step * STEP_MS);
  const gauge = (staged.gauge = new Gauge(opening, times));
  const [firstSeq, judge] = [staged.state?.seq ?? 0, cycleJudge()];
  let [atMs, work, typicalCycles, hasSettled] = [sinceMs, 0, 0, false];
  while (!hasSettled && atMs < sinceMs + LONGEST_SETTLING_MS && work < USUAL_WORK) {
    await staged.playUntil((atMs += STEP_MS), signal);
    gauge.advance(staged.state, atMs);
    work = workOf((staged.state?.seq ?? 0) - firstSeq, opening.fleet.nodes);
    if (cycleMs && (atMs - sinceMs) % cycleMs === 0)
      typicalCycles = judge(gauge.meanSince(atMs - cycleMs).priceMicros, staged.state);
    hasSettled = cycleMs ? typicalCycles > 0 : staged.hasSettled;
    // The end is not known, so the bar slows as it goes.
    onProgress(1 - 1 / (1 + (atMs - sinceMs) / (20 * STEP_MS)));
  }
  const { dollars, series, ...figures } = gauge.finish(staged.state, atMs);
  const fleet = cycleMs ? gauge.meanSince(atMs - (typicalCycles || 1) * cycleMs) : gauge.fleet;
  // Pods that wait throughout have a figure of their own, and their time would only tell how long the simulation ran.
  const stuck = Math.min(...series.slice(1).map(({ pendingPods }) => pendingPods));
  figures.pendingPodSeconds = Math.max(figures.pendingPodSeconds - (stuck * (atMs - sinceMs)) / SECOND, 0);
  const every = Math.ceil(series.length / POINTS);
  return {
    fleetSince: () => fleet,
    takenOverAtMs: gauge.goneAtMs.size > 0 ? Math.max(...gauge.goneAtMs.values()) : undefined,
    removed: new Set(gauge.goneAtMs.keys()),
    pendingPods: lastingPendingIn(series),
    figures: { ...figures, series: series.filter((_, at) => at % every === 0 || at === series.length - 1) },
    isUnsettled: !hasSettled,
    breach: staged.breach,
    work,
  };
}
