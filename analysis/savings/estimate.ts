/** What each way of reaching the figures gives. */
import type { State } from "../../projections/state.ts";
import type { Savings } from "../../schemas/savings.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { Arm, Point } from "../../schemas/what-if.ts";
import type { Fleet } from "../what-if/gauge.ts";
import type { ReplayOptions } from "../what-if/replay.ts";
import type { Fix } from "./fixes.ts";

/** A pod that waits for longer than this is not just waiting for a boot. */
const LASTING_MS = 3 * MINUTE;

export interface SavingsOptions extends ReplayOptions {
  /** `share` is of what is being done, from 0 to 1. */
  onProgress?: (doing: string, share: number) => void;
}

/** How the cluster fares under one controller and one set of edits. */
export interface Course {
  /** What a month is counted at. Where that is a mean, it leaves out the time before `fromMs`. */
  fleetSince: (fromMs: number) => Fleet;
  /** When the last node that the takeover removed had gone. */
  takenOverAtMs?: number;
  /** Where demand stands still: the names of the nodes that go. */
  removed?: ReadonlySet<string>;
  /** Those that go on waiting. */
  pendingPods: number;
  figures: Partial<Arm>;
  /** Whether the simulation ended while Kerf still had work ahead. */
  isUnsettled?: boolean;
  breach?: string;
}

export interface Estimate {
  method: Savings["method"];
  /** The cluster at the end of the span. */
  state: State;
  sinceMs: number;
  today: Course;
  withKerf: Course;
  /** Whether demand moved, so that a month is counted at a mean. */
  isMoving: boolean;
  fixes: Fix[];
  /** Edits that might save more, and that there was no time to try. */
  untried: number;
  /** How the figures were reached, and what else only this method knows of them. */
  reasons: string[];
}

/** Both at the same times, after both takeovers, so that neither a one-off nor a swing of demand sets them apart. */
export function compared(a: Course, b: Course): [Fleet, Fleet] {
  const fromMs = Math.max(a.takenOverAtMs ?? 0, b.takenOverAtMs ?? 0);
  return [a.fleetSince(fromMs), b.fleetSince(fromMs)];
}

export function lastingPendingIn(series: readonly Point[]): number {
  const fromMs = Date.parse(series.at(-1)?.at ?? "") - LASTING_MS;
  const from = series.findLastIndex(({ at }) => Date.parse(at) <= fromMs);
  const counts = series.slice(Math.max(from, 0)).map(({ pendingPods }) => pendingPods);
  return counts.length > 0 ? Math.min(...counts) : 0;
}
