import { z } from "zod";
import { reason } from "./removal.ts";

/** Why a pod does not fit a node. */
export const Rejection = z.discriminatedUnion("kind", [reason("UntoleratedTaint", { key: z.string() })]);
export type Rejection = z.infer<typeof Rejection>;
