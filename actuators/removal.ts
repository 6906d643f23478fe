import { crdBeingDeleted } from "../clients/crds.ts";
import { listAll, type KubeClient } from "../clients/kube.ts";
import type { ObjectRef } from "../schemas/commands/common.ts";
import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { LiveObject } from "../schemas/kube-live.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { instanceIdOf, isOwnedBy } from "../schemas/objects/instance.ts";
import { protectionOf } from "../schemas/objects/pod.ts";
import { ANNOTATION, CLOSED_TAINT, DISRUPTED_TAINT, EXCLUDED_BY, LABEL, SOFT_TAINTS } from "../schemas/well-known.ts";
import { refused, type ActuatorClients } from "./clients.ts";
import { modify, readLive, unlessGone } from "./objects.ts";

export async function markNode(
  { node, mark, sweep, serving }: CommandOf<"MarkNode">,
  { kube }: ActuatorClients,
): Promise<Result> {
  // Every drain starts here, and the poll of the CRDs may be seconds old.
  const crd = mark === "disrupted" ? await crdBeingDeleted(kube) : undefined;
  if (crd !== undefined) return refused("CrdDeleting", `the CRD ${crd} is being deleted`);
  return modify(kube, { kind: "Node", ...node }, ({ metadata, spec }) => {
    const disrupted = mark === "disrupted";
    const ownsDisruption = disrupted || sweep || ANNOTATION.tainted in metadata.annotations;
    const others = spec.taints.filter(
      ({ key }) =>
        !Object.values(SOFT_TAINTS).some((soft) => soft.key === key) &&
        !(ownsDisruption && key === DISRUPTED_TAINT.key),
    );
    const taintOf = { ...SOFT_TAINTS, closed: CLOSED_TAINT, disrupted: DISRUPTED_TAINT };
    const taints = mark === "none" ? others : [...others, taintOf[mark]];
    const isUsersLabel = (metadata.labels[LABEL.excludeFromLoadBalancers] ?? EXCLUDED_BY) !== EXCLUDED_BY;
    const labels =
      ownsDisruption && !isUsersLabel
        ? { [LABEL.excludeFromLoadBalancers]: disrupted && !serving ? EXCLUDED_BY : null }
        : {};
    return { metadata: { labels, annotations: { [ANNOTATION.tainted]: disrupted ? "true" : null } }, spec: { taints } };
  });
}

/** The annotation is read afresh, since the Eviction API knows nothing of it and the decision may be a moment old. */
export async function evictPod(
  { pod, unprotected }: CommandOf<"EvictPod">,
  { kube }: ActuatorClients,
): Promise<Result> {
  const ref = { kind: "Pod", ...pod } as const;
  const metadata = (await readLive(kube, ref))?.metadata;
  const annotation = metadata?.annotations[ANNOTATION.doNotDisrupt];
  if (protectionOf(annotation) !== undefined && protectionOf(annotation) !== unprotected) {
    return refused("DoNotDisrupt", `${keyOf(pod)} has just been given ${ANNOTATION.doNotDisrupt}`);
  }
  const result = await unlessGone(kube, ref, () => kube.evict(pod));
  // The Eviction API says yes to a pod that somebody else has ended.
  return metadata?.deletionTimestamp === undefined ? result : { code: "Terminating", ...result };
}

export function deletePod(
  { pod, gracePeriodSeconds }: CommandOf<"DeletePod">,
  { kube }: ActuatorClients,
): Promise<Result> {
  const ref = { kind: "Pod", ...pod } as const;
  return unlessGone(kube, ref, () => kube.delete(ref, { uid: pod.uid, gracePeriodSeconds }));
}

/** What a fresh read of the Node and its pods shows that the decision did not know. */
async function newsOf(
  kube: KubeClient,
  node: ObjectRef,
  { instanceId, leaving, unready = [], voluntary, dead }: CommandOf<"TerminateInstance">,
  isRunning: boolean,
) {
  const live = await readLive(kube, { kind: "Node", ...node });
  if (!live || instanceIdOf(live.spec.providerID) !== instanceId)
    return refused("NodeChanged", `${node.name} is no longer this instance's Node`);
  if (!live.spec.taints.some(({ key }) => key === DISRUPTED_TAINT.key))
    return refused("NodeChanged", `${node.name} has lost its taint`);
  if (voluntary && live.metadata.annotations[ANNOTATION.doNotDisrupt] === "true") {
    return refused("DoNotDisrupt", `${node.name} has just been given ${ANNOTATION.doNotDisrupt}`);
  }
  const isHeardFrom = live.status.conditions.some(({ type, status }) => type === "Ready" && status !== "Unknown");
  if (dead && isRunning && isHeardFrom) return refused("KubeletReturned", `${node.name} has just been heard from`);
  const pods = (await listAll(kube, "Pod", `spec.nodeName=${node.name}`)).map((pod) => LiveObject.parse(pod));
  const arrived = pods.find(
    ({ metadata, status }) =>
      status.phase !== "Succeeded" && status.phase !== "Failed" && !leaving.includes(metadata.uid),
  );
  if (arrived) return refused("PodArrived", `${keyOf(arrived.metadata)} has just been bound to ${node.name}`);
  const ready = pods.find(
    ({ metadata, status: { conditions } }) =>
      unready.includes(metadata.uid) && conditions.some(({ type, status }) => type === "Ready" && status === "True"),
  );
  return ready && refused("PodReady", `${keyOf(ready.metadata)} has just become ready on ${node.name}`);
}

/** Where the decision knew of no Node, none may have registered since. */
async function newNodeOf(kube: KubeClient, instanceId: string, nodeName: string | undefined) {
  const raw = nodeName === undefined ? undefined : await kube.get({ kind: "Node", name: nodeName });
  const isThere = raw !== undefined && instanceIdOf(LiveObject.parse(raw).spec.providerID) === instanceId;
  return isThere ? refused("NodeChanged", `${nodeName ?? ""} has just registered`) : undefined;
}

export async function terminateInstance(
  command: CommandOf<"TerminateInstance">,
  { kube, ec2, cluster }: ActuatorClients,
): Promise<Result> {
  const { instanceId, node } = command;
  const [instance] = await ec2.instancesById([instanceId]);
  if (!instance) return refused("InvalidInstanceID.NotFound", `EC2 does not know ${instanceId}`);
  if (!isOwnedBy(cluster.name, instance.tags))
    return refused("NotOwned", `${instanceId} is not tagged for cluster ${cluster.name}`);
  // The cluster is read last, to leave the least time between the read and the call.
  const news = node
    ? await newsOf(kube, node, command, ["pending", "running"].includes(instance.state))
    : await newNodeOf(kube, instanceId, instance.privateDnsName);
  return news ?? { result: "done", ...(await ec2.terminate(instanceId)) };
}
