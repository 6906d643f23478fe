import { modify, readLive, unlessGone } from "../../actuators/objects.ts";
import { controllerOf, returnPatchOf } from "../../actuators/surge.ts";
import type { Clock } from "../../clients/clock.ts";
import type { KubeClient } from "../../clients/kube.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { LiveObject } from "../../schemas/kube-live.ts";
import { readSurgeMark } from "../../schemas/surge.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";

const LOOKS_FOR_ADOPTION = 40;
const LOOKS_APART_MS = 250;

const markOf = ({ metadata }: LiveObject) => readSurgeMark(metadata.annotations[ANNOTATION.surged]);

/** One that is terminating takes its mark with it. */
export const isSurged = (pod: LiveObject): boolean => markOf(pod) !== undefined && !pod.metadata.deletionTimestamp;

/** Gives a surged pod back to its ReplicaSet, or ends it as its Deployment would have. Says what was removed. */
export async function undoSurge(kube: KubeClient, clock: Clock, listed: LiveObject): Promise<string> {
  const { name, namespace = "", uid } = listed.metadata;
  const ref = { kind: "Pod", name, namespace, uid } as const;
  await modify(kube, ref, (live) => returnPatchOf(live, "label"));
  let live = await readLive(kube, ref);
  for (let looks = 0; live && isSurged(live) && !controllerOf(live) && looks < LOOKS_FOR_ADOPTION; looks++) {
    await clock.sleep(LOOKS_APART_MS);
    live = await readLive(kube, ref);
  }
  if (!live || !isSurged(live) || controllerOf(live)) {
    await modify(kube, ref, (adopted) => returnPatchOf(adopted, "mark"));
    return `annotation ${ANNOTATION.surged}`;
  }

  const deployment = await kube.get({ kind: "Deployment", namespace, name: markOf(live)?.deployment ?? "" });
  const read = deployment === undefined ? undefined : normalize("Deployment", deployment);
  const hasEnded = live.status.phase === "Succeeded" || live.status.phase === "Failed";
  if (hasEnded || !read || (read.ok && read.entity.replicas === 0))
    await unlessGone(kube, ref, () => kube.delete(ref, { uid }));
  else if (Number(LiveObject.parse(deployment).status.availableReplicas) > 0)
    await unlessGone(kube, ref, () => kube.evict({ name, namespace, uid }));
  else
    throw new Error(
      "no ReplicaSet has adopted it, and its Deployment has no other ready pod: run this again once it has",
    );
  return "the pod, which no ReplicaSet would adopt";
}
