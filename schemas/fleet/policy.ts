import { z } from "zod";
import { countOrPercent } from "../kube/fields.ts";
import { Selector } from "../values/requirements.ts";
import { CountOrPercent } from "../values/scalars.ts";
import { API_VERSION, checkNamesDiffer, fleetName, selectorText } from "./selector.ts";

/** How many of the selected clusters, and of their nodes, may be under voluntary disruption at once. */
export const Limit = z.object({
  name: z.string(),
  selector: Selector,
  nodes: CountOrPercent.optional(),
  clusters: CountOrPercent.optional(),
});
export type Limit = z.infer<typeof Limit>;

export const Policy = z.object({ limits: z.array(Limit) });
export type Policy = z.infer<typeof Policy>;

const LimitEntry = z
  .strictObject({
    name: fleetName,
    selector: selectorText.optional(),
    nodes: countOrPercent.optional(),
    clusters: countOrPercent.optional(),
  })
  .refine(({ nodes, clusters }) => nodes ?? clusters, "must have nodes, clusters or both")
  .transform(({ selector = [], ...limit }): Limit => ({ ...limit, selector }));

/** A policy as its YAML file has it. */
export const PolicyDocument = z
  .strictObject({
    apiVersion: API_VERSION,
    kind: z.literal("FleetPolicy"),
    metadata: z.looseObject({}).optional(),
    spec: z.strictObject({ limits: z.array(LimitEntry).max(100).superRefine(checkNamesDiffer) }),
  })
  .transform(({ spec }): Policy => spec);
