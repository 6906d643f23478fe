import type { Machine } from "../../projections/machines.ts";
import { isFinished, isTerminating, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { podProtection } from "../core/pods.ts";
import { shieldsNothing } from "../core/removal-reasons.ts";
import type { Pass } from "../pass.ts";

/** Pods that are about to be evicted and made again, as they will then be: without a node. */
export function displacedFrom(pass: Pass, { pods, subject }: Machine): Pod[] {
  const allLeave = shieldsNothing(pass.verdictOn(subject)?.reason);
  return (
    pods
      .filter((pod) => isWorkload(pod) && pod.owner && !isFinished(pod) && (allLeave || !podProtection(pass, pod)))
      // A StatefulSet makes its pod again only once the old one is gone; other owners have done so already.
      .filter((pod) =>
        isTerminating(pod) ? pod.owner?.kind === "StatefulSet" : allLeave || !pass.allowances.neverAllows(pod),
      )
      .map((pod) => ({ ...pod, status: { phase: "Pending", ready: false } }))
  );
}
