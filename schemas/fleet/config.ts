import { z } from "zod";
import { Join } from "./orders.ts";
import { clusterLabels } from "./selector.ts";

/** The `fleet` section of the config file. */
export const FleetConfig = z
  .strictObject({ join: Join.nullish(), labels: clusterLabels.nullish() })
  .nullish()
  .transform((given) => ({ join: given?.join ?? "auto", labels: given?.labels ?? {} }));
export type FleetConfig = z.infer<typeof FleetConfig>;
