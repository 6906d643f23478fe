import { z } from "zod";
import type { KubeClient } from "./kube.ts";

const CRDS = ["nodeclaims.karpenter.sh", "nodepools.karpenter.sh"];
const Deleting = z.object({ metadata: z.object({ deletionTimestamp: z.string() }) });

/** A CRD that is being deleted takes all its objects with it, which is no wish to be rid of every node. */
export async function crdBeingDeleted(kube: KubeClient): Promise<string | undefined> {
  const crds = await Promise.all(CRDS.map((name) => kube.get({ kind: "CustomResourceDefinition", name })));
  return CRDS.find((_, index) => Deleting.safeParse(crds[index]).success);
}
