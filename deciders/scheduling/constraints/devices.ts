import type { PodShape } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";

/** Kerf does not watch ResourceSlices, so it never claims that such a pod fits. */
export const deviceRejection = (shape: PodShape): Rejection | undefined =>
  shape.claimsDevices && { kind: "DeviceClaimsNotModelled" };
