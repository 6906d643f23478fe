import { z } from "zod";
import { Resources } from "../values/resources.ts";
import { Labels } from "../values/scalars.ts";
import { Taint } from "../values/taints.ts";
import { Conditions, identity, isTrue, lifetime } from "./common.ts";

export const Node = z.object({
  ...identity,
  ...lifetime,
  providerId: z.string().optional(),
  labels: Labels,
  taints: z.array(Taint),
  /** `spec.unschedulable`. */
  cordoned: z.boolean(),
  doNotDisrupt: z.boolean(),
  /** `kerf.dev/repair`. A typo there must not blind Kerf to the rest of the Node. */
  repair: z.enum(["on", "off", "now", "unreadable"]).optional(),
  /** Whether it has the annotation that says its disrupted taint is Kerf's. */
  taintedByKerf: z.boolean(),
  capacity: Resources,
  allocatable: Resources,
  conditions: Conditions,
});
export type Node = z.infer<typeof Node>;

export const isReady = (node: Node): boolean => isTrue(node.conditions, "Ready");
