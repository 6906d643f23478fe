import type { Host } from "../../../projections/model/host.ts";
import type { PodShape } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { tolerates } from "../../../schemas/values/taints.ts";

const CORDON_TAINT = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" } as const;

export const cordonRejection = ({ tolerations }: PodShape, host: Host): Rejection | undefined =>
  host.cordoned && !tolerates(tolerations, CORDON_TAINT) ? { kind: "Cordoned" } : undefined;
