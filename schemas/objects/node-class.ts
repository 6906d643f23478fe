import { z } from "zod";
import { Conditions, identity, lifetime, provenance } from "./common.ts";

export const NodeClass = z.object({
  ...identity,
  ...lifetime,
  ...provenance,
  status: z.object({ conditions: Conditions }),
});
export type NodeClass = z.infer<typeof NodeClass>;
