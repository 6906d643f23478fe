import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import type { PodShape } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { selectorOf } from "../../../schemas/values/requirements.ts";
import type { Labels } from "../../../schemas/values/scalars.ts";
import { LABEL } from "../../../schemas/well-known.ts";
import { hasGpuSlice, namesTypeOf, needsGpu } from "../../offers/gpu.ts";
import { nodeRequirementsOf } from "./node-affinity.ts";

/**
 * A node with a slice of a GPU reports one GPU, so kube-scheduler cannot tell it from a whole one. Kerf chooses such a
 * node for a GPU pod only if the pod or the pool names its type.
 */
export function gpuSliceRejection(shape: PodShape, labels: Labels, pool: NodePool | undefined): Rejection | undefined {
  if (!needsGpu(shape.requests) || !hasGpuSlice(labels)) return undefined;
  const ofPool = pool ? [...pool.template.requirements, ...selectorOf(pool.template.labels)] : [];
  return namesTypeOf([...nodeRequirementsOf(shape), ...ofPool], labels)
    ? undefined
    : { kind: "GpuSlice", instanceType: labels[LABEL.instanceType] ?? "" };
}
