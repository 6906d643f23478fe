import { modify } from "../../actuators/objects.ts";
import { hasCode } from "../../clients/call-error.ts";
import type { Clock } from "../../clients/clock.ts";
import { pagesOf, type KubeClient } from "../../clients/kube.ts";
import { liveHolders } from "../../clients/leases.ts";
import { CLASS_HASH, POOL_HASH } from "../../schemas/digests.ts";
import { messageOf } from "../../schemas/errors.ts";
import type { KubeKind } from "../../schemas/kube-kinds.ts";
import { LiveObject } from "../../schemas/kube-live.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { MODE_LABEL } from "../../schemas/permissions.ts";
import { ANNOTATION, RESERVED_TAINT } from "../../schemas/well-known.ts";
import {
  claimConditionsEdit,
  claimStampsEdit,
  deletionCostEdit,
  hasTaintKey,
  nodeEdit,
  nominationEdit,
  notesOn,
  withoutAnnotations,
  type Edit,
} from "./edits.ts";
import { isSurged, undoSurge } from "./surges.ts";

const EDITS_AT_ONCE = 8;

export interface Release {
  dryRun: boolean;
  /** Signs that a Kerf still manages. Unless forced, nothing was changed then. */
  managers: string[];
  refused: boolean;
  changes: { kind: KubeKind; name: string; removed: string[] }[];
  failures: { kind: KubeKind; name: string; message: string }[];
  notes: string[];
}

/** A page at a time, so that only what is wanted is kept. A kind whose CRD is gone has no objects. */
async function listLive(kube: KubeClient, kind: KubeKind, isWanted: (object: LiveObject) => boolean = () => true) {
  const objects: LiveObject[] = [];
  try {
    for await (const page of pagesOf(kube, kind))
      objects.push(...page.map((item) => LiveObject.parse(item)).filter(isWanted));
  } catch (error) {
    if (!hasCode(error, "NotServed")) throw error;
  }
  return objects;
}

/** It may hold no Lease just now, as while it restarts, and would undo the release when it does. */
const isManagersPod = ({ metadata, status }: LiveObject): boolean =>
  metadata.labels[MODE_LABEL] === "manage" && status.phase !== "Succeeded" && status.phase !== "Failed";

/** Takes off the cluster whatever would mislead Karpenter. It reads no log, and a second run finds nothing to do. */
export async function release(
  kube: KubeClient,
  clock: Clock,
  { dryRun = false, force = false }: { dryRun?: boolean; force?: boolean },
): Promise<Release> {
  const holders = await liveHolders(kube, clock, "kerf");
  const pods = await listLive(
    kube,
    "Pod",
    (pod) =>
      isManagersPod(pod) ||
      isSurged(pod) ||
      deletionCostEdit(pod).removes.length > 0 ||
      "nominatedNodeName" in pod.status,
  );
  const managers = [
    ...holders.map(({ lease, holder }) => `the Lease ${lease} is held by ${holder}`),
    ...pods.filter(isManagersPod).map(({ metadata }) => `the pod ${keyOf(metadata)} is set to manage`),
  ];
  const refused = managers.length > 0 && !force && !dryRun;
  const result: Release = { dryRun, managers, refused, changes: [], failures: [], notes: [] };
  if (refused) return result;

  async function edit(kind: KubeKind, listed: LiveObject, editsOf: ((live: LiveObject) => Edit)[]) {
    const { name, namespace, uid } = listed.metadata;
    const [about, removed] = [{ kind, name: keyOf(listed.metadata) }, new Array<string>()];
    try {
      for (const editOf of editsOf) {
        let last = editOf(listed);
        if (last.removes.length === 0) continue;
        const patchOf = (live: LiveObject) => ((last = editOf(live)).removes.length > 0 ? last.patch : undefined);
        const isGone = !dryRun && (await modify(kube, { kind, name, namespace, uid }, patchOf)).code === "Gone";
        if (!isGone) removed.push(...last.removes);
      }
    } catch (error) {
      result.failures.push({ ...about, message: messageOf(error) });
    }
    return removed.length > 0 ? [{ ...about, removed }] : [];
  }

  async function editAll(kind: KubeKind, objects: LiveObject[], ...editsOf: ((live: LiveObject) => Edit)[]) {
    for (let start = 0; start < objects.length; start += EDITS_AT_ONCE) {
      const some = objects.slice(start, start + EDITS_AT_ONCE);
      result.changes.push(...(await Promise.all(some.map((object) => edit(kind, object, editsOf)))).flat());
    }
  }

  const [nodes, claims] = await Promise.all([listLive(kube, "Node"), listLive(kube, "NodeClaim")]);
  const claimOf = new Map(
    claims.flatMap((claim) => (claim.status.providerID ? [[claim.status.providerID, claim]] : [])),
  );
  const open = new Set(
    nodes.filter((node) => !hasTaintKey(node, RESERVED_TAINT.key)).map((node) => node.metadata.name),
  );
  result.notes = claims.flatMap((claim) => notesOn(claim).map((note) => `NodeClaim ${claim.metadata.name} ${note}`));

  for (const pod of pods.filter(isSurged)) {
    const about = { kind: "Pod", name: keyOf(pod.metadata) } as const;
    try {
      const removed = dryRun ? `annotation ${ANNOTATION.surged}` : await undoSurge(kube, clock, pod);
      result.changes.push({ ...about, removed: [removed] });
    } catch (error) {
      result.failures.push({ ...about, message: messageOf(error) });
    }
  }
  await editAll("Pod", pods, (pod) => nominationEdit(pod, (node) => !open.has(node)), deletionCostEdit);
  await editAll("Node", nodes, (node) => nodeEdit(node, claimOf.get(node.spec.providerID ?? "")));
  await editAll("NodeClaim", claims, claimConditionsEdit, claimStampsEdit);
  // This makes Karpenter stamp the claims, which it does once. So it waits until they are all clean.
  if (result.failures.some(({ kind }) => kind === "NodeClaim")) return result;
  for (const [kind, hash] of [
    ["NodePool", POOL_HASH],
    ["EC2NodeClass", CLASS_HASH],
  ] as const)
    await editAll(kind, await listLive(kube, kind), (live) => withoutAnnotations(live, [`${hash}-version`]));
  return result;
}
