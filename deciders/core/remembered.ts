/**
 * Most machines do not change from one pass to the next, so what a pass works out about one is kept. This is a cache and
 * nothing more: a pass that starts without it must decide the same, or a log would not replay from a keyframe.
 */
import type { Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import type { View } from "./view.ts";

interface Entry<Result> {
  result: Result;
  surroundings: object;
  fromMs: number;
  untilMs: number;
}

/** Cache only machines with a pod clock, no removal and, when managing, an instance. Results for others depend on `nowMs`. */
const isCacheable = (state: State, { clock, removal, instance }: Machine): boolean =>
  clock !== undefined && !removal && (instance !== undefined || !isManaging(state));

/** Caches `work` by machine. It may read only the machine, the surroundings and `reached`, and may change nothing. */
export function remembered<Result>(work: (view: View, machine: Machine) => Result): typeof work {
  const entries = new WeakMap<Machine, Entry<Result>>();
  return (view, machine) => {
    const { state, surroundings, deadlines } = view;
    const { wakeAtMs } = deadlines;
    const { nowMs } = state;
    const known = entries.get(machine);
    if (known?.surroundings === surroundings && known.fromMs <= nowMs && !view.reached(known.untilMs))
      return known.result;
    if (!isCacheable(state, machine)) return work(view, machine);
    deadlines.wakeAtMs = Infinity;
    const result = work(view, machine);
    entries.set(machine, { result, surroundings, fromMs: nowMs, untilMs: deadlines.wakeAtMs });
    deadlines.wakeAtMs = Math.min(deadlines.wakeAtMs, wakeAtMs);
    return result;
  };
}
