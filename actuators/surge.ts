import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import type { LiveObject } from "../schemas/kube-live.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { protectionOf } from "../schemas/objects/pod.ts";
import { readSurgeMark } from "../schemas/surge.ts";
import { ANNOTATION, LABEL } from "../schemas/well-known.ts";
import { refused, type ActuatorClients } from "./clients.ts";
import { modify } from "./objects.ts";

export const controllerOf = ({ metadata }: LiveObject) =>
  metadata.ownerReferences.find(({ controller }) => controller === true);

/** The label and the mark change in one patch, so no pod is ever out of its ReplicaSet and unmarked. */
export async function surgePod(
  { pod, unprotected }: CommandOf<"SurgePod">,
  { kube }: ActuatorClients,
): Promise<Result> {
  let refusal: Result | undefined;
  const result = await modify(kube, { kind: "Pod", ...pod }, (live) => {
    const { labels, annotations, deletionTimestamp } = live.metadata;
    const [hash, owner] = [labels[LABEL.podTemplateHash], controllerOf(live)];
    if (deletionTimestamp !== undefined || (hash === undefined && ANNOTATION.surged in annotations)) return undefined;
    const replicaSet = owner?.kind === "ReplicaSet" ? String(owner.name) : undefined;
    const protection = protectionOf(annotations[ANNOTATION.doNotDisrupt]);
    if (protection !== undefined && protection !== unprotected)
      refusal = refused("DoNotDisrupt", `${keyOf(pod)} has just been given ${ANNOTATION.doNotDisrupt}`);
    else if (hash === undefined || readSurgeMark(replicaSet)?.hash !== hash)
      refusal = refused("PodChanged", `${keyOf(pod)} is no longer a Deployment's`);
    else
      return {
        metadata: { labels: { [LABEL.podTemplateHash]: null }, annotations: { [ANNOTATION.surged]: replicaSet } },
      };
    return undefined;
  });
  return refusal ?? result;
}

/** The mark stays until a controller has the pod, so that one whose ReplicaSet is gone can still be found. */
export function returnPatchOf(live: LiveObject, step: CommandOf<"ReturnPod">["step"]) {
  const { labels, annotations } = live.metadata;
  const mark = readSurgeMark(annotations[ANNOTATION.surged]);
  const hasHash = LABEL.podTemplateHash in labels;
  if (!mark) return undefined;
  if (step === "label") return hasHash ? undefined : { metadata: { labels: { [LABEL.podTemplateHash]: mark.hash } } };
  return hasHash && controllerOf(live) ? { metadata: { annotations: { [ANNOTATION.surged]: null } } } : undefined;
}

export const returnPod = ({ pod, step }: CommandOf<"ReturnPod">, { kube }: ActuatorClients): Promise<Result> =>
  modify(kube, { kind: "Pod", ...pod }, (live) => returnPatchOf(live, step));
