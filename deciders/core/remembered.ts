/**
 * Most machines do not change from one pass to the next, so what a pass works out about one is kept. This is a cache and
 * nothing more: a pass that starts without it must decide the same, or a log would not replay from a keyframe.
 */
import type { Machine } from "../../projections/machines.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { latest } from "../../schemas/memo.ts";
import type { Pass } from "../pass.ts";

interface Entry<Result> {
  result: Result;
  surroundings: object;
  fromMs: number;
  untilMs: number;
}

const lastSurroundings = latest<object>();

/** Stands for all that remembered work may read besides its machine. It is the same object until any of that changes. */
export function surroundingsOf(state: State): object {
  const { writer, settings, catalog, prices, fleet } = state.facts;
  const tables = [state.rejected, state.lost, state.classes, state.resolutions].map((table) => table.values());
  return lastSurroundings(state.nodes, [writer, settings, catalog, prices, fleet?.orders?.pins, ...tables], () => ({}));
}

/** Of any other machine, some answers move with the time itself. */
const isWhole = (state: State, { clock, removal, instance }: Machine): boolean =>
  clock !== undefined && !removal && (instance !== undefined || !isManaging(state));

/** `work` may read only the machine, its surroundings and `pass.reached`, and may change nothing. */
export function remembered<Result>(work: (pass: Pass, machine: Machine) => Result): typeof work {
  const entries = new WeakMap<Machine, Entry<Result>>();
  return (pass, machine) => {
    const { state, surroundings, wakeAtMs } = pass;
    const { nowMs } = state;
    const known = entries.get(machine);
    if (known?.surroundings === surroundings && known.fromMs <= nowMs && !pass.reached(known.untilMs))
      return known.result;
    if (!isWhole(state, machine)) return work(pass, machine);
    pass.wakeAtMs = Infinity;
    const result = work(pass, machine);
    entries.set(machine, { result, surroundings, fromMs: nowMs, untilMs: pass.wakeAtMs });
    pass.wakeAtMs = Math.min(pass.wakeAtMs, wakeAtMs);
    return result;
  };
}
