/** Nothing in one moment says when a running Job ends, so no saving may rest on its going on. */
import { lossOf } from "../../deciders/core/restartable.ts";
import type { Machine } from "../../projections/machines.ts";
import { workloadOf } from "../../projections/waste.ts";
import { isFinished, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import type { Suspect } from "./holds.ts";

const isRunningJob = (pod: Pod): boolean => lossOf(pod)?.cause === "RunsOnce";

export const runsJobs = ({ pods }: Machine): boolean => pods.some(isRunningJob);

/** It goes when they end, under any controller, so its spare room is nothing to count on. */
export const runsOnlyJobs = (machine: Machine): boolean =>
  runsJobs(machine) && machine.pods.every((pod) => isRunningJob(pod) || !isWorkload(pod) || isFinished(pod));

/** Whether a Job holds the node for as long as it runs. One that is due to go waits only so long. */
export function isHeldByJob({ machine, hold, others }: Suspect): boolean {
  const jobs = new Set(machine.pods.filter(isRunningJob).map(workloadOf));
  return [hold, ...others].some(
    ({ culprit, verdict }) => jobs.has(culprit.name) && culprit.kind !== "ClockResets" && verdict.untilMs === undefined,
  );
}
