import { illnessesOf } from "../../../../projections/repair.ts";
import type { State } from "../../../../projections/state.ts";
import { CLASS_STAMP } from "../../../../schemas/digests.ts";
import { instanceIdOf } from "../../../../schemas/objects/instance.ts";
import type { NodeClaim } from "../../../../schemas/objects/node-claim.ts";
import type { Node } from "../../../../schemas/objects/node.ts";
import { quantitiesOf } from "../../../../schemas/values/resources.ts";
import { ANNOTATION } from "../../../../schemas/well-known.ts";
import { conditionList, manifestOf, stampOf, type Manifest } from "./parts.ts";
import { claimSpecOf } from "./pools.ts";

/** A failing condition dates from when its clock began, however often it has been reported since. */
export function nodeManifest(state: State, node: Node): Manifest {
  const conditions = { ...node.conditions };
  for (const { condition: type, sinceMs, healthySinceMs } of illnessesOf(state, node)) {
    const reported = conditions[type];
    if (reported && healthySinceMs === undefined) conditions[type] = { ...reported, sinceMs };
  }
  const annotations = {
    [ANNOTATION.doNotDisrupt]: node.doNotDisrupt ? "true" : undefined,
    [ANNOTATION.repair]: node.repair,
    [ANNOTATION.tainted]: node.taintedByKerf ? "true" : undefined,
  };
  return {
    ...manifestOf("Node", node, { labels: node.labels, annotations }),
    spec: { providerID: node.providerId, taints: node.taints, unschedulable: node.cordoned },
    status: {
      capacity: quantitiesOf(node.capacity),
      allocatable: quantitiesOf(node.allocatable),
      conditions: conditionList(conditions),
    },
  };
}

/**
 * It carries its node's clock. The simulated class is not the real one, so the class's stamp and the image are left
 * out, and a `Drifted` stays as if Karpenter had set it.
 */
export function claimManifest(state: State, claim: NodeClaim): Manifest {
  const [node] = state.nodes.in(instanceIdOf(claim.providerId));
  const clock = node && state.clocks.get(node.name);
  const { DriftedByKerf, ...conditions } = claim.conditions;
  const annotations = { ...claim.annotations, [CLASS_STAMP]: undefined };
  return {
    ...manifestOf("NodeClaim", claim, { labels: claim.labels, annotations }),
    spec: { ...claimSpecOf(claim), resources: { requests: quantitiesOf(claim.requests) } },
    status: {
      providerID: claim.providerId,
      nodeName: claim.nodeName,
      capacity: quantitiesOf(claim.capacity),
      allocatable: quantitiesOf(claim.allocatable),
      lastPodEventTime: stampOf(clock ? clock.lastPodEventAtMs : claim.lastPodEventAtMs),
      conditions: conditionList(conditions),
    },
  };
}
