import type { Result } from "../schemas/decisions.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { describeEnding, type PodEnding } from "../schemas/reasons/ending-wording.ts";
import type { ActuatorClients } from "./clients.ts";
import { readLive } from "./objects.ts";
import { publishEvent } from "./reporting.ts";

/** A call that is done with a code found its pod gone or going already. */
export const mayHaveEnded = ({ result, code }: Result): boolean =>
  result === "unknown" || (result === "done" && code === undefined);

/** Tells a pod's owners why it was ended. However often it is called, a pod gets one such Event. */
export async function announceEnding(ending: PodEnding, { result }: Result, clients: ActuatorClients): Promise<void> {
  const { type, pod } = ending.action;
  // A call that got no answer is not made again if it landed, so the pod is asked.
  const live = result === "unknown" ? await readLive(clients.kube, { kind: "Pod", ...pod }) : undefined;
  if (live && live.metadata.deletionTimestamp === undefined) return;
  const notice = {
    // These are Karpenter's reasons.
    reason: type === "EvictPod" ? "Evicted" : "Disrupted",
    message: describeEnding(ending),
    isWarning: false,
    gist: "ended",
    everyMs: Infinity,
  };
  await publishEvent({ kind: "Pod", name: keyOf(pod) }, pod.uid, notice, clients);
}
