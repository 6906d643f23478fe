import { z } from "zod";
import { command, ObjectRef } from "./common.ts";

export const CLOUD_ACTIONS = [
  command("CreateLaunchTemplate", { name: z.string() }),
  command("DeleteLaunchTemplate", { name: z.string() }),
  command("LaunchInstance", { claim: ObjectRef, attempt: z.int() }),
  command("CreateInstanceProfile", { nodeClass: ObjectRef }),
  command("DeleteInstanceProfile", { nodeClass: ObjectRef }),
  command("ReportClass", { nodeClass: ObjectRef }),
] as const;

/** What came of `LaunchInstance`, beside its result. */
export const LaunchReport = z.object({});
export type LaunchReport = z.infer<typeof LaunchReport>;
