import { z } from "zod";
import { unlessAborted } from "../clients/abort.ts";
import type { KubeClient } from "../clients/kube.ts";
import { SECOND } from "../schemas/values/time.ts";
import { poll } from "./poll.ts";
import type { ProducerContext } from "./producer.ts";

const CRDS = ["nodeclaims.karpenter.sh", "nodepools.karpenter.sh"];
const Deleting = z.object({ metadata: z.object({ deletionTimestamp: z.string() }) });

/**
 * A CRD that is being deleted takes all its objects with it, which must not be read as a wish to be rid of every node.
 * The view counts as stale meanwhile. A CRD that is missing shows as a lost watch.
 */
export function pollCrds(kube: KubeClient, context: ProducerContext): Promise<void> {
  const check = (name: string) => async () => {
    const crd = await unlessAborted(kube.get({ kind: "CustomResourceDefinition", name }), context.signal);
    if (Deleting.safeParse(crd).success) throw new Error(`the CRD ${name} is being deleted`);
  };
  return poll("CRDs", 5 * SECOND, CRDS.map(check), context);
}
