import type { Node } from "../schemas/objects/node.ts";
import { LABEL } from "../schemas/well-known.ts";
import type { MutableState } from "./state.ts";

export const measuredKey = (nodeClass: string, instanceType: string): string => `${nodeClass} ${instanceType}`;

/** Remembers what a real node of a type and class reports, which replaces the estimate. */
export function measure(state: MutableState, { labels, capacity, allocatable }: Omit<Node, "conditions">): void {
  const [nodeClass, instanceType] = [labels[LABEL.nodeClass], labels[LABEL.instanceType]];
  if (nodeClass === undefined || instanceType === undefined || !allocatable.memory) return;
  state.measured.set(measuredKey(nodeClass, instanceType), { capacity, allocatable });
}
