/** The CronJobs that fire often enough to keep a node. Few dumps have the objects, but their pods show the rhythm. */
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import type { State } from "../../projections/state.ts";
import { workloadOf } from "../../projections/waste.ts";
import { splitKey } from "../../schemas/objects/common.ts";
import { isFinished, type Pod } from "../../schemas/objects/pod.ts";
import { isSchedule, isTimeZone, nextFiring } from "../../schemas/values/schedule.ts";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { mergePatch } from "../../simulator/world/api/admission.ts";
import { SIM_ANNOTATION } from "../../simulator/world/settings.ts";
import { podManifest } from "../../simulator/world/staging/restore/pods.ts";
import { groupBy } from "../groups.ts";

const KIND = "CronJob ";
const CYCLES_MS = [10, 12, 15, 20, 30].map((minutes) => minutes * MINUTE);

export interface Rhythm {
  cronJobs: unknown[];
  /** The time after which they have all come round again. */
  cycleMs: number;
}

/** A CronJob names each Job for the minute that it was due. */
const dueMinuteOf = ({ owner }: Pod): number => Number(owner?.name.slice(-8));

function inferred(key: string, pods: readonly Pod[], nowMs: number): unknown {
  const minutes = [...new Set(pods.map(dueMinuteOf))].sort((a, b) => b - a);
  const [last = 0, before = -Infinity] = minutes;
  const [every, run] = [last - before, pods.filter((pod) => dueMinuteOf(pod) === last)];
  const done = run.filter(({ status }) => status.phase === "Succeeded");
  const [pod] = run;
  const hasStopped = Math.abs(nowMs / MINUTE - last) > 2 * every;
  if (!pod || every > 60 || hasStopped) return undefined;
  const { metadata, spec } = podManifest(pod);
  const template = {
    metadata: { labels: metadata.labels, annotations: metadata.annotations },
    spec: mergePatch(spec, { nodeName: null, volumes: null, restartPolicy: "Never" }),
  };
  const schedule = `${last % every}-59/${every} * * * *`;
  const jobTemplate = { spec: { parallelism: done.length || 1, template } };
  return { apiVersion: "batch/v1", kind: "CronJob", metadata: splitKey(key), spec: { schedule, jobTemplate } };
}

/** The longest wait for a firing in the next two hours. Infinity for one that is suspended, or cannot be read. */
function periodOf(cronJob: unknown, nowMs: number): number {
  const [schedule = "", zone = "UTC"] = [textAt(cronJob, "spec", "schedule"), textAt(cronJob, "spec", "timeZone")];
  const isWhole = valueAt(cronJob, "spec", "jobTemplate", "spec", "template") !== undefined;
  if (!isWhole || valueAt(cronJob, "spec", "suspend") === true || !isSchedule(schedule) || !isTimeZone(zone))
    return Infinity;
  let periodMs = 0;
  for (let atMs = nowMs; atMs < nowMs + 2 * HOUR;) {
    const nextMs = nextFiring(schedule, zone, atMs) ?? Infinity;
    [periodMs, atMs] = [Math.max(periodMs, nextMs - atMs), nextMs];
  }
  return periodMs;
}

function withRunTime(cronJob: unknown, pods: readonly Pod[]): unknown {
  const runsMs = pods.flatMap(({ status: { startedAtMs, finishedAtMs } }) =>
    startedAtMs === undefined || finishedAtMs === undefined ? [] : Math.max(finishedAtMs - startedAtMs, 0),
  );
  if (runsMs.length === 0) return cronJob;
  const annotations = { [SIM_ANNOTATION.runSeconds]: `${Math.max(...runsMs) / SECOND}` };
  return mergePatch(cronJob, { metadata: { annotations } });
}

/**
 * `given` are the dump's own CronJobs. One that has a pod running is left out, as that pod stays and holds its room. So
 * is one that fires less than hourly: what it buys is not in today's rate either.
 */
export function rhythmOf(state: State, given: readonly unknown[]): Rhythm | undefined {
  const podsOf = groupBy(state.pods.values(), workloadOf);
  const keyOf = (raw: unknown) =>
    `${textAt(raw, "metadata", "namespace") ?? "default"}/${textAt(raw, "metadata", "name") ?? ""}`;
  const known = new Map(given.map((raw) => [keyOf(raw), raw]));
  const seen = [...podsOf.keys()].flatMap((name) => (name.startsWith(KIND) ? name.slice(KIND.length) : []));
  const frequent = [...new Set([...known.keys(), ...seen])].flatMap((key) => {
    const pods: readonly Pod[] = podsOf.get(KIND + key) ?? [];
    const cronJob = known.get(key) ?? inferred(key, pods, state.nowMs);
    const periodMs = periodOf(cronJob, state.nowMs);
    return periodMs <= HOUR && pods.every(isFinished) ? { cronJob: withRunTime(cronJob, pods), periodMs } : [];
  });
  if (frequent.length === 0) return undefined;
  const cycleMs = CYCLES_MS.find((ms) => frequent.every(({ periodMs }) => ms % periodMs === 0)) ?? HOUR;
  return { cronJobs: frequent.map(({ cronJob }) => cronJob), cycleMs };
}
