import { timeOf } from "../../schemas/kube/fields.ts";
import type { WatchedKind } from "../../schemas/observations.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { valueAt } from "../normalize/raw.ts";

const CONDITION_TIMES = ["lastTransitionTime", "lastHeartbeatTime", "lastProbeTime", "lastUpdateTime"];

function listAt(raw: unknown, ...path: string[]): unknown[] {
  const list = valueAt(raw, ...path);
  return Array.isArray(list) ? list : [];
}

/** A pod's `deletionTimestamp` is a deadline: it was deleted one grace period before. */
function deletedAtMs(kind: WatchedKind, raw: unknown): number | undefined {
  const deadlineMs = timeOf(valueAt(raw, "metadata", "deletionTimestamp"));
  if (deadlineMs === undefined) return undefined;
  const ownGrace = kind === "Pod" ? (valueAt(raw, "spec", "terminationGracePeriodSeconds") ?? 30) : 0;
  const grace = valueAt(raw, "metadata", "deletionGracePeriodSeconds") ?? ownGrace;
  return typeof grace === "number" && grace >= 0 ? deadlineMs - Math.ceil(grace) * SECOND : undefined;
}

/** When the latest thing that the object tells of happened; `-Infinity` if it tells of nothing. */
export function newestEventMs(kind: WatchedKind, raw: unknown): number {
  let newest = deletedAtMs(kind, raw) ?? -Infinity;
  const note = (value: unknown, ...path: string[]) => {
    newest = Math.max(newest, timeOf(valueAt(value, ...path)) ?? -Infinity);
  };
  note(raw, "metadata", "creationTimestamp");
  note(raw, "status", "startTime");
  note(raw, "status", "lastPodEventTime");
  for (const condition of listAt(raw, "status", "conditions")) for (const key of CONDITION_TIMES) note(condition, key);
  for (const list of ["initContainerStatuses", "containerStatuses"]) {
    for (const container of listAt(raw, "status", list)) {
      note(container, "state", "running", "startedAt");
      note(container, "state", "terminated", "finishedAt");
      note(container, "lastState", "terminated", "finishedAt");
    }
  }
  return newest;
}
