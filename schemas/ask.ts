import { z } from "zod";
import { matches, Selector } from "./values/requirements.ts";
import { amountOf, Resources } from "./values/resources.ts";
import type { Labels } from "./values/scalars.ts";

/** The part of a pool that a pod tied a launch to. A failure there says nothing of the rest. */
export const Ask = z.object({
  /** Any one must match. */
  selectors: z.array(Selector),
  requests: Resources,
  /** The node joined, and never reported this resource. So it speaks against nothing else. */
  resource: z.string().optional(),
});
export type Ask = z.infer<typeof Ask>;

/** Whether a node or an offer is of the kind that was asked for. */
export const meets = ({ selectors, requests }: Ask, node: { labels: Labels; allocatable: Resources }): boolean =>
  selectors.some((selector) => matches(selector, node.labels)) &&
  Object.entries(requests).every(([name, amount]) => amount <= amountOf(node.allocatable, name));
