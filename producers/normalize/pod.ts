import { isKerfsCost } from "../../schemas/deletion-cost.ts";
import { KubePod } from "../../schemas/kube/pod.ts";
import { isFinished, protectionOf, type Pod, type PodShape, type PodStatus } from "../../schemas/objects/pod.ts";
import { withSharedParts } from "../../schemas/objects/shared-pod.ts";
import { readSurgeMark } from "../../schemas/surge.ts";
import { ANNOTATION, LABEL } from "../../schemas/well-known.ts";
import { runsKarpenter } from "../karpenter-pod.ts";
import { annotationOf, namespacedIdentityOf, nonEmpty, present, read } from "./common.ts";
import { shapeOf } from "./pod-shape.ts";

const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

function ownerOf({ metadata, spec }: KubePod): Pod["owner"] {
  if (annotationOf(metadata, MIRROR_ANNOTATION) !== undefined) return { kind: "Node", name: spec.nodeName ?? "" };
  // Only a hand-written pod, which has no uid, may leave out `controller: true`.
  const owner = metadata.ownerReferences?.find(({ controller }) => controller ?? !metadata.uid);
  return owner && { kind: owner.kind, name: owner.name };
}

/** A marked pod counts as its ReplicaSet's, though for a while it has no controller. */
function surgeOf(pod: KubePod): Pick<Pod, "owner" | "surged"> {
  const [owner, name] = [ownerOf(pod), annotationOf(pod.metadata, ANNOTATION.surged)];
  if (name === undefined || !readSurgeMark(name) || (owner && owner.kind !== "ReplicaSet")) return { owner };
  if (!Object.hasOwn(pod.metadata.labels ?? {}, LABEL.podTemplateHash))
    return { owner: { kind: "ReplicaSet", name }, surged: "released" };
  return owner ? { owner, surged: "adopted" } : { owner: { kind: "ReplicaSet", name }, surged: "returned" };
}

const surgeSettingOf = (text: string | undefined): Pod["surge"] =>
  text === undefined || text === "auto" || text === "always" ? text : "never";

/** The DaemonSet controller pins each pod to its node by name, which would give each a shape of its own. */
function unpinned(shape: PodShape): PodShape {
  if (!shape.nodeAffinity?.some(({ fields }) => fields)) return shape;
  const terms = shape.nodeAffinity.map(({ labels }) => ({ labels }));
  return present({ ...shape, nodeAffinity: terms.every(({ labels }) => labels.length > 0) ? terms : undefined });
}

function deletionCostOf(text: string | undefined): number | undefined {
  const cost = text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) || 0 : NaN;
  return cost >= -(2 ** 31) && cost < 2 ** 31 ? cost : undefined;
}

function costsOf({ metadata }: KubePod): Pick<Pod, "deletionCost" | "steeredCost" | "strayCostMark"> {
  const text = annotationOf(metadata, ANNOTATION.deletionCost);
  const mark = annotationOf(metadata, ANNOTATION.deletionCostMark);
  if (isKerfsCost(text, mark)) return { steeredCost: deletionCostOf(text) };
  return { deletionCost: deletionCostOf(text), strayCostMark: mark !== undefined || undefined };
}

function lastContainerEndOf(status: KubePod["status"]): number | undefined {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  // The kubelet writes the epoch for a container whose end it did not see.
  const ends = containers.flatMap(({ state }) => state?.terminated?.finishedAt || []);
  return ends.length > 0 ? Math.max(...ends) : undefined;
}

function statusOf({ metadata, spec, status }: KubePod): PodStatus {
  const phase = status?.phase ?? "Pending";
  const nodeName = spec.nodeName || undefined;
  const scheduled = status?.conditions?.find(({ type }) => type === "PodScheduled");
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  const scheduledAtMs = scheduled?.status === "True" ? scheduled.lastTransitionTime : undefined;
  const unreadyAtMs = ready?.status === "True" ? undefined : ready?.lastTransitionTime;
  const finished = isFinished({ status: { phase, ready: false } });
  return present({
    phase,
    ready: ready?.status === "True",
    nodeName,
    boundAtMs: nodeName ? (scheduledAtMs ?? metadata.creationTimestamp) : undefined,
    startedAtMs: status?.startTime,
    readyAtMs: ready?.status === "True" ? ready.lastTransitionTime : undefined,
    finishedAtMs: finished ? (lastContainerEndOf(status) ?? unreadyAtMs) : undefined,
    deletedAtMs: metadata.deletionTimestamp,
    unschedulable: (!nodeName && scheduled?.status === "False" && scheduled.reason === "Unschedulable") || undefined,
    gated: nonEmpty(spec.schedulingGates) && true,
    nominatedNodeName: status?.nominatedNodeName || undefined,
  });
}

export function normalizePod(raw: unknown): Pod {
  const pod = read(KubePod, raw);
  const { metadata, spec, status } = pod;
  const { owner, surged } = surgeOf(pod);
  const labels = metadata.labels ?? {};
  const shape = shapeOf(spec, labels, status);
  const volumeClaims = spec.volumes?.flatMap((volume) =>
    volume.ephemeral ? `${metadata.name}-${volume.name}` : (volume.persistentVolumeClaim?.claimName ?? []),
  );
  const { namespace, name, uid } = namespacedIdentityOf(metadata);
  return withSharedParts(
    present({
      namespace,
      name,
      uid,
      createdAtMs: metadata.creationTimestamp,
      owner,
      labels,
      shape: owner?.kind === "DaemonSet" ? unpinned(shape) : shape,
      volumeClaims: nonEmpty(volumeClaims),
      doNotDisrupt: protectionOf(annotationOf(metadata, ANNOTATION.doNotDisrupt)),
      resetsClock: annotationOf(metadata, ANNOTATION.resetsClock) === "false" ? false : undefined,
      runsOnce: spec.restartPolicy === "Never" || spec.restartPolicy === "OnFailure" || undefined,
      restartable: annotationOf(metadata, ANNOTATION.restartable) === "true" || undefined,
      surge: surgeSettingOf(annotationOf(metadata, ANNOTATION.surge)),
      surged,
      otherScheduler: (spec.schedulerName || "default-scheduler") !== "default-scheduler" || undefined,
      ...costsOf(pod),
      runsKarpenter: runsKarpenter(raw),
      status: statusOf(pod),
    }),
  );
}
