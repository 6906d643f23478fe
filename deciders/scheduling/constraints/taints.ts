import type { PodShape } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { tolerates, type Taint } from "../../../schemas/values/taints.ts";

export function taintRejection({ tolerations }: PodShape, taints: readonly Taint[]): Rejection | undefined {
  const taint = taints.find((each) => each.effect !== "PreferNoSchedule" && !tolerates(tolerations, each));
  return taint && { kind: "UntoleratedTaint", taint };
}
