import { own } from "../schemas/values/scalars.ts";
import { LABEL } from "../schemas/well-known.ts";
import type { Machine } from "./machines.ts";
import type { State } from "./state.ts";

/** What a machine costs an hour, in millionths of a dollar. Undefined where no price is known. */
export function priceOf(state: State, machine: Machine): number | undefined {
  const type = machine.labels[LABEL.instanceType] ?? machine.instance?.instanceType;
  return type === undefined ? undefined : own(state.facts.prices ?? {}, type);
}
