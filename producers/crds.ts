import { unlessAborted } from "../clients/abort.ts";
import { crdBeingDeleted } from "../clients/crds.ts";
import type { KubeClient } from "../clients/kube.ts";
import { SECOND } from "../schemas/values/time.ts";
import { poll } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

/** The view counts as stale while one of Karpenter's CRDs is being deleted. One that is missing shows as a lost watch. */
export function pollCrds(kube: KubeClient, context: ProducerContext): Promise<void> {
  const check = async () => {
    const name = await unlessAborted(crdBeingDeleted(kube), context.signal);
    if (name !== undefined) throw new Error(`the CRD ${name} is being deleted`);
  };
  return poll("CRDs", 5 * SECOND, [check], context);
}
