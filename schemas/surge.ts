import { z } from "zod";
import { TimeMs } from "./values/scalars.ts";

/**
 * How far a marked pod is. `released`: it lacks its `pod-template-hash`, so its ReplicaSet starts a successor.
 * `returned`: the label is back, but no controller has taken it. `adopted`: only the mark is left.
 */
export const SurgeStage = z.enum(["released", "returned", "adopted"]);
export type SurgeStage = z.infer<typeof SurgeStage>;

/** Why a surge was given up: no successor was ready in time, or the API server would not have the patch. */
export const SurgeFailure = z.enum(["Late", "Refused"]);
export type SurgeFailure = z.infer<typeof SurgeFailure>;

/** Why a pod's successor cannot be started first. */
export const SurgeObstacle = z.enum([
  "NoDeployment",
  "Unlisted",
  "Setting",
  "NoPatching",
  "Strategy",
  "Volume",
  "Placement",
  "Selector",
  "Resting",
]);
export type SurgeObstacle = z.infer<typeof SurgeObstacle>;

/** A pod that has Kerf's mark, or whose last surge failed. */
export const Surge = z.object({
  pod: z.string(),
  /** Absent once the mark is off. */
  stage: SurgeStage.optional(),
  /** When it was first seen at that stage. */
  sinceMs: TimeMs,
  failed: z.object({ cause: SurgeFailure, times: z.int(), untilMs: TimeMs }).optional(),
});
export type Surge = z.infer<typeof Surge>;

/** The mark is the name of a ReplicaSet: that of its Deployment, and then the hash. Any other text is no mark. */
export function readSurgeMark(text: string | undefined): { deployment: string; hash: string } | undefined {
  const [, deployment, hash] = /^([a-z\d][a-z\d.-]{0,251})-([a-z\d]{1,63})$/.exec(text ?? "") ?? [];
  return deployment === undefined || hash === undefined ? undefined : { deployment, hash };
}
