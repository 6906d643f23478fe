import type { State } from "./state.ts";

/** The instances whose next change a workflow waits for, and that are therefore looked up by ID. */
export function awaitedInstances(state: State): string[] {
  return state.removals
    .values()
    .filter(({ step, terminate }) => step !== "release" && terminate !== undefined)
    .map(({ instanceId }) => instanceId);
}
