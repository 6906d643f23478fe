/** What a pod's service has besides that pod. These read other machines, so their results cannot be `remembered`. */
import { serviceKeyOf } from "../../projections/services.ts";
import { isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { subjectKey } from "../../schemas/verdicts.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import type { View } from "./view.ts";

const USUAL_START_MS = 30 * SECOND;
/** A pod that became ready later than this after it was bound has more likely been ready before. */
const LONGEST_START_MS = 30 * MINUTE;
const SHORTEST_PATIENCE_MS = 10 * MINUTE;
/** An offering that is sold out may be the only reason that no pool fits a pod. */
const HOMELESS_AFTER_MS = MINUTE;

const NO_PODS: ReadonlySet<Pod> = new Set();

/** The unfinished pods of its service, itself among them, in no order. */
export function replicasOf({ state }: View, pod: Pod): ReadonlySet<Pod> {
  const key = serviceKeyOf(pod);
  return key === undefined ? NO_PODS : state.model.byService.with(key);
}

/** Whether its service can count on it. A pod in a surge is about to go, or to displace another. */
export const serves = (pod: Pod): boolean => pod.status.ready && !isTerminating(pod) && !pod.surged;

export function hasReplica(view: View, pod: Pod, test: (other: Pod) => boolean): boolean {
  for (const other of replicasOf(view, pod)) if (other.name !== pod.name && test(other)) return true;
  return false;
}

/** How long it took from being bound to being ready. */
export function startMsOf({ status: { boundAtMs, readyAtMs } }: Pod): number {
  const tookMs = (readyAtMs ?? Infinity) - (boundAtMs ?? 0);
  return tookMs > LONGEST_START_MS ? USUAL_START_MS : Math.max(tookMs, SECOND);
}

/** How long a pod like this one is given to get a node and become ready. */
export const patienceMsOf = (pod: Pod): number => Math.max(SHORTEST_PATIENCE_MS, 2 * startMsOf(pod));

/** Whether Kerf has said for a while that no node and no pool can hold it, so that to wait for it is in vain. */
export function isHomeless(view: View, pod: Pod): boolean {
  if (pod.status.nodeName !== undefined) return false;
  const recorded = view.state.verdicts.get(subjectKey({ kind: "Pod", name: keyOf(pod) }));
  return recorded?.verdict.reason.kind === "NoInstanceType" && view.reached(recorded.atMs + HOMELESS_AFTER_MS);
}
