/** Small questions about objects. */
import { own } from "../../../schemas/values/scalars.ts";
import type { Condition, Owner } from "./fields.ts";
import type { KubeObject, Node, Pod } from "./objects.ts";

interface WithConditions {
  status: { conditions?: Condition[] };
}

export const conditionOf = ({ status }: WithConditions, type: string): Condition | undefined =>
  status.conditions?.find((condition) => condition.type === type);

export const isReady = (object: Pod | Node): boolean => conditionOf(object, "Ready")?.status === "True";
export const isDeleting = ({ metadata }: KubeObject): boolean => metadata.deletionTimestamp !== undefined;
export const hasEnded = ({ status }: Pod): boolean => status.phase === "Succeeded" || status.phase === "Failed";
export const isActive = (pod: Pod): boolean => !isDeleting(pod) && !hasEnded(pod);
export const isHealthy = (pod: Pod): boolean => !isDeleting(pod) && isReady(pod);

export const controllerOf = ({ metadata }: KubeObject): Owner | undefined =>
  metadata.ownerReferences?.find((owner) => owner.controller);

/** Neither a DaemonSet's pod nor a static one, and not ended. */
export function isWorkload(pod: Pod): boolean {
  const kind = controllerOf(pod)?.kind;
  return kind !== "DaemonSet" && kind !== "Node" && !hasEnded(pod);
}

export const annotationOf = ({ metadata }: KubeObject, key: string): string | undefined =>
  metadata.annotations && own(metadata.annotations, key);

export const ownedBy = ({ apiVersion, kind = "", metadata }: KubeObject, controller = true): Owner[] => [
  {
    apiVersion,
    kind,
    name: metadata.name,
    uid: metadata.uid,
    blockOwnerDeletion: true,
    ...(controller && { controller }),
  },
];

/** `lastTransitionTime` moves only with the status, unless `condition` brings its own. */
export function withCondition<T extends WithConditions>(object: T, condition: Condition, now: string): T {
  const last = conditionOf(object, condition.type);
  const next = { lastTransitionTime: last?.status === condition.status ? last.lastTransitionTime : now, ...condition };
  const all = object.status.conditions ?? [];
  const conditions = last ? all.map((each) => (each === last ? next : each)) : [...all, next];
  return { ...object, status: { ...object.status, conditions } };
}

export function shareOf(amount: number | string, total: number, round: (value: number) => number): number {
  return typeof amount === "string" && amount.endsWith("%")
    ? round((Number.parseInt(amount) * total) / 100)
    : Number(amount);
}

export const hasTaint = (node: Node | undefined, key: string): boolean =>
  node?.spec.taints?.some((taint) => taint.key === key) ?? false;

export const OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";
