import { nextFiring } from "../../../schemas/values/schedule.ts";
import { MINUTE, SECOND } from "../../../schemas/values/time.ts";
import { deleteObject, deletePod } from "../api/deletion.ts";
import { annotationOf, conditionOf, controllerOf, isActive, ownedBy, withCondition } from "../api/facts.ts";
import type { Kinds } from "../api/objects.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { SIM_ANNOTATION } from "../settings.ts";
import { controlPods, createPod, withLabels } from "./owning.ts";

type Job = Kinds["Job"];

const FIRST_BACK_OFF_MS = 10 * SECOND;
const LONGEST_BACK_OFF_MS = 10 * MINUTE;

const endOf = (job: Job) =>
  [conditionOf(job, "Complete"), conditionOf(job, "Failed")].find((condition) => condition?.status === "True");

/** How long its pods take may be said on the Job as well as in its template. */
function templateOf(cluster: Cluster, job: Job) {
  const { metadata, spec } = withLabels(job.spec.template, { "batch.kubernetes.io/job-name": job.metadata.name });
  const annotations: Record<string, string> = { [SIM_ANNOTATION.runSeconds]: `${cluster.settings.jobRunMs / SECOND}` };
  for (const key of Object.values(SIM_ANNOTATION)) {
    const value = annotationOf(job, key);
    if (value !== undefined) annotations[key] = value;
  }
  return { metadata: { ...metadata, annotations: { ...annotations, ...metadata.annotations } }, spec };
}

export function runJobs(cluster: Cluster): void {
  const jobs = cluster.of("Job");
  /** The pods that ended since each Job was last looked at. One that is deleted while it runs has failed. */
  const uncounted = new Map<string, { succeeded: number; failed: number }>();
  /** The delay doubles with each failure since the Job's last success. */
  const backOffs = new Map<string, { failures: number; untilMs: number }>();
  cluster.pods.onChange(({ before, after, object, by }) => {
    if (!before || !isActive(before) || (after && isActive(after)) || by === ACTOR.workloads) return;
    const uid = jobs.withUid(controllerOf(object)?.uid)?.metadata.uid;
    if (!uid) return;
    const tally = uncounted.get(uid) ?? { succeeded: 0, failed: 0 };
    const hasSucceeded = object.status.phase === "Succeeded";
    tally[hasSucceeded ? "succeeded" : "failed"]++;
    uncounted.set(uid, tally);
    const failures = hasSucceeded ? 0 : (backOffs.get(uid)?.failures ?? 0) + 1;
    const delayMs = hasSucceeded ? 0 : Math.min(FIRST_BACK_OFF_MS * 2 ** (failures - 1), LONGEST_BACK_OFF_MS);
    backOffs.set(uid, { failures, untilMs: cluster.time.nowMs + delayMs });
  });
  jobs.onChange(({ after, object }) => after ?? backOffs.delete(object.metadata.uid));

  const queue = controlPods(cluster, "Job", (job, pods) => {
    const { uid } = job.metadata;
    const { parallelism, completions, backoffLimit, suspend, ttlSecondsAfterFinished = Infinity } = job.spec;
    const tally = uncounted.get(uid);
    uncounted.delete(uid);
    const end = endOf(job);
    if (end) {
      const expiresAtMs = Date.parse(end.lastTransitionTime ?? cluster.now) + ttlSecondsAfterFinished * SECOND;
      if (queue.isDue(uid, expiresAtMs)) deleteObject(cluster, job, ACTOR.workloads);
      return;
    }
    const succeeded = (job.status.succeeded ?? 0) + (tally?.succeeded ?? 0);
    const failed = (job.status.failed ?? 0) + (tally?.failed ?? 0);
    const active = pods.filter(isActive);
    const remaining = completions === undefined ? (succeeded > 0 ? 0 : Infinity) : completions - succeeded;
    const type = failed > backoffLimit ? "Failed" : remaining <= 0 && active.length === 0 ? "Complete" : undefined;
    const counted = { ...job, status: { ...job.status, succeeded, failed } };
    if (type) jobs.put(withCondition(counted, { type, status: "True" }, cluster.now), ACTOR.workloads);
    else if (tally) jobs.put(counted, ACTOR.workloads);

    if (type || suspend) for (const pod of active) deletePod(cluster, pod, ACTOR.workloads);
    else if (queue.isDue(uid, backOffs.get(uid)?.untilMs ?? 0))
      for (let running = active.length; running < Math.min(parallelism, remaining); running++)
        createPod(cluster, job, templateOf(cluster, job));
  });
}

export function runCronJobs(cluster: Cluster): void {
  const jobs = cluster.of("Job");
  const jobsOf = jobs.indexBy((job) => controllerOf(job)?.uid);
  const firings = new Map<string, { schedule: string; atMs: number }>();

  const queue = cluster.control(cluster.of("CronJob"), (cron) => {
    const { uid, name, namespace } = cron.metadata;
    const { schedule, timeZone = "UTC", concurrencyPolicy, jobTemplate, suspend } = cron.spec;
    const own = jobsOf(uid);
    const limits = { Complete: cron.spec.successfulJobsHistoryLimit, Failed: cron.spec.failedJobsHistoryLimit };
    for (const [type, kept] of Object.entries(limits)) {
      const newestFirst = own.filter((job) => endOf(job)?.type === type).reverse();
      for (const job of newestFirst.slice(kept)) deleteObject(cluster, job, ACTOR.workloads);
    }

    const plan = () => {
      const next = { schedule, atMs: nextFiring(schedule, timeZone, cluster.time.nowMs) ?? Infinity };
      firings.set(uid, next);
      queue.isDue(uid, next.atMs);
    };
    const firing = firings.get(uid);
    if (firing?.schedule !== schedule) return plan();
    const running = own.filter((job) => !endOf(job));
    if (!queue.isDue(uid, firing.atMs) || suspend || (concurrencyPolicy === "Forbid" && running.length > 0)) return;
    if (concurrencyPolicy === "Replace") for (const job of running) deleteObject(cluster, job, ACTOR.workloads);
    const metadata = cluster.newMeta({
      name: `${name}-${Math.floor(firing.atMs / MINUTE)}`,
      namespace,
      labels: jobTemplate.metadata.labels,
      annotations: { ...cron.metadata.annotations, ...jobTemplate.metadata.annotations },
      ownerReferences: ownedBy(cron),
    });
    if (!jobs.get(metadata.name, namespace))
      jobs.put({ metadata, spec: jobTemplate.spec, status: {} }, ACTOR.workloads);
    plan();
  });
  jobs.onChange(({ object }) => queue.add(controllerOf(object)?.uid));
}
