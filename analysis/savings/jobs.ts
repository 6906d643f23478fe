/** Nothing says when a running Job ends, so no saving may rest on its going on. */
import { lossOf } from "../../deciders/core/restartable.ts";
import { machinesOf, type Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { isFinished, isWorkload, type Pod } from "../../schemas/objects/pod.ts";
import { mergePatch } from "../../simulator/world/api/admission.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import type { Suspect } from "../waste/holds.ts";
import type { Rewrite } from "../what-if/script.ts";

const isRunningJob = (pod: Pod): boolean => lossOf(pod)?.cause === "RunsOnce";

export const runsJobs = ({ pods }: Machine): boolean => pods.some(isRunningJob);

/** It goes when they end, under any controller, so its spare room is nothing to count on. */
export const runsOnlyJobs = (machine: Machine): boolean =>
  runsJobs(machine) && machine.pods.every((pod) => isRunningJob(pod) || !isWorkload(pod) || isFinished(pod));

export const awaitsEnd = ({ hold, others }: Suspect): boolean =>
  [hold, ...others].some(({ culprit }) => culprit.kind === "NotRestartable");

/** Adds a cordon on each node that runs only Jobs. */
export function closingJobNodes(state: State, changes: Rewrite = { of: (recorded) => recorded }): Rewrite {
  const closed = new Set(machinesOf(state).flatMap((machine) => (runsOnlyJobs(machine) ? [machine.node?.name] : [])));
  const isClosed = ({ kind, metadata }: Manifest) => kind === "Node" && closed.has(metadata.name);
  return {
    ...changes,
    of: (recorded) =>
      changes.of(isClosed(recorded) ? (mergePatch(recorded, { spec: { unschedulable: true } }) as Manifest) : recorded),
  };
}
