/** The figures for a span of a log: what was recorded, against the same demand under Kerf. */
import { demandSizeOf } from "../../projections/history.ts";
import type { State } from "../../projections/state.ts";
import { formatDuration, HOUR, MINUTE } from "../../schemas/values/time.ts";
import { HOURS_A_MONTH } from "../../schemas/waste.ts";
import type { Arm, Point } from "../../schemas/what-if.ts";
import { formatMonthly } from "../money.ts";
import { sum } from "../waste/amounts.ts";
import type { Findings } from "../waste/findings.ts";
import { playArm } from "../what-if/arm.ts";
import { openingOf, type Gauge } from "../what-if/gauge.ts";
import type { Need } from "../what-if/needs.ts";
import type { LogReplay } from "../what-if/replay.ts";
import type { Rewrite } from "../what-if/script.ts";
import { lastingPendingIn, type Course, type Estimate, type SavingsOptions } from "./estimate.ts";
import { candidatesIn, findingsIn, triedFixes } from "./fixes.ts";
import { closingJobNodes } from "./job-nodes.ts";
import { settle } from "./settling.ts";
import { triesFor } from "./work.ts";

/** Demand stood still if no more than this share of it came or went. */
const STILL_SHARE = 0.02;
const LONGEST_TAKEOVER_MS = HOUR;
/** Two simulations of moving demand differ by about this share, whatever is edited. */
const NOISE = 0.03;
/** How many times in a span to look for what holds nodes, and how many nodes to look at in all. */
const LOOKS = { times: 4, nodes: 400 };
/** A log whose ends differ by this factor has no typical rate. */
const UNLIKE = 1.5;
const RECENT_MS = 5 * MINUTE;

function hasMoved(needs: readonly Need[]): boolean {
  const sizeOf = (some: readonly Need[]) => sum(some.map(({ pod }) => demandSizeOf(pod.shape.requests) + 1));
  const moving = needs.filter(({ fromMs, untilMs, holdsMs }) => (fromMs ?? untilMs ?? holdsMs) !== undefined);
  return sizeOf(moving) > STILL_SHARE * sizeOf(needs);
}

const meanOf = (points: readonly Point[]) => sum(points.map(({ costPerHour }) => costPerHour)) / points.length;

function ofMoving({ recorded }: LogReplay, baseline: Course, sinceMs: number): string[] {
  const { series } = recorded.arm;
  const sixth = Math.ceil(series.length / 6);
  const [early, late] = [meanOf(series.slice(0, sixth)), meanOf(series.slice(-sixth))];
  const monthly = (perHour: number) => formatMonthly(perHour * HOURS_A_MONTH);
  const takeover = baseline.takenOverAtMs && formatDuration(baseline.takenOverAtMs - sinceMs);
  return [
    `A month is counted at the mean rate${takeover ? `, leaving out on both sides the first ${takeover}, in which Kerf took over` : ""}.`,
    ...(Math.max(early, late) > UNLIKE * Math.min(early, late)
      ? [
          `The cluster began this time at ${monthly(early)} a month and ended it at ${monthly(late)}. The mean holds only if that repeats; if the change is for good, start after it with --since.`,
        ]
      : []),
  ];
}

function ofStill({ recorded, setup }: LogReplay): string[] {
  const { series, costPerHourAtEnd } = recorded.arm;
  const lately = series.findLast(({ at }) => Date.parse(at) <= setup.untilMs - RECENT_MS) ?? series[0];
  return [
    "The load stood still, so a month is counted at the rate that each side ends at, with Kerf given time to finish.",
    ...(lately && lately.costPerHour > costPerHourAtEnd
      ? ["Today's cost fell in the last minutes of the log. If it goes on falling, the saving is less."]
      : []),
  ];
}

/** `state` is the cluster at the end of the span, and `work` that of simulating it once. */
export async function estimateOfReplay(
  replay: LogReplay,
  state: State,
  work: number,
  { signal, onProgress }: SavingsOptions,
): Promise<Estimate> {
  const { setup, recorded, opening } = replay;
  const [{ sinceMs, needs, casualties }, { untilMs }] = [setup.recording, setup];
  const isMoving = hasMoved(needs.all);
  const courseOf = (gauge: Gauge, figures: Arm): Course => ({
    fleetSince: (fromMs) => (isMoving ? gauge.meanSince(fromMs) : gauge.fleet),
    pendingPods: lastingPendingIn(figures.series),
    figures,
  });

  /** The takeover is the early removal of nodes that the record kept to its end. Any other removal is everyday work. */
  function takeoverIn({ goneAtMs }: Gauge): number | undefined {
    const byMs = sinceMs + Math.min(LONGEST_TAKEOVER_MS, (untilMs - sinceMs) / 2);
    const times = [...goneAtMs].filter(([name]) => !recorded.gauge.goneAtMs.has(name)).map(([, atMs]) => atMs);
    const early = times.filter((atMs) => atMs <= byMs);
    return early.length > 0 ? Math.max(...early) : undefined;
  }

  const looked: Findings[][] = [];
  const looks = Math.min(LOOKS.times, Math.ceil(LOOKS.nodes / (state.nodes.size + 1)));
  async function play(changes: Rewrite | undefined, doing: string): Promise<Course> {
    const gauge = replay.newGauge();
    const { arm, breach, staged } = await playArm(setup, {
      changes: isMoving ? changes : closingJobNodes(state, sinceMs, changes),
      gauge,
      signal,
      async onProgress(share, { state: simulated }) {
        onProgress?.(doing, share);
        if (isMoving && !changes && simulated && share >= (looked.length + 1) / looks)
          looked.push(await findingsIn(simulated, state, { signal, doJobsEnd: true }));
      },
    });
    if (isMoving || !staged.state) return { ...courseOf(gauge, arm), takenOverAtMs: takeoverIn(gauge), breach };
    const from = { opening: openingOf(staged.state, opening.billing), sinceMs: untilMs };
    const settled = await settle(staged, { ...from, signal, onProgress: () => undefined });
    if (!changes) looked.push(await findingsIn(staged.state, state, { signal }));
    const removed = new Set([...gauge.goneAtMs.keys(), ...(settled.removed ?? [])]);
    return { ...settled, removed, takenOverAtMs: undefined, figures: arm };
  }

  const baseline = await play(undefined, "simulating Kerf");
  const trials = { baseline, candidates: candidatesIn(state, looked.flat()), tries: triesFor(work), play };
  const { unwatchedMs } = recorded;
  return {
    method: "replay",
    state,
    sinceMs,
    today: courseOf(recorded.gauge, recorded.arm),
    withKerf: baseline,
    isMoving,
    ...(await triedFixes({ ...trials, noise: isMoving ? NOISE : 0 })),
    reasons: [
      `The pods of ${formatDuration(untilMs - sinceMs)} of this cluster were played again in a simulation, with Kerf in charge.`,
      ...(isMoving ? ofMoving(replay, baseline, sinceMs) : ofStill(replay)),
      ...(unwatchedMs > 0
        ? [`For ${formatDuration(unwatchedMs)} of it nothing was recorded, so changes then are missed.`]
        : []),
      ...(casualties.size > 0
        ? [`Nodes failed or were interrupted (${casualties.size}), which only today's figures suffer from.`]
        : []),
    ],
  };
}
