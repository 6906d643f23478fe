import { admissionWarnings } from "../analysis/replicas/admission.ts";
import type { Replicas } from "../analysis/replicas/index.ts";
import { settledPlanOf } from "../analysis/settle.ts";
import { withMoment, type SourceOptions } from "../analysis/source.ts";
import { AdmissionClasses } from "../producers/dump/admission.ts";
import { manifestsOf } from "../simulator/world/staging/restore/index.ts";
import { progressBar } from "./progress.ts";
import type { Terminal } from "./terminal.ts";

/** A dump's own objects tell more than a state does: it has its Deployments and CronJobs. */
export function settle(terminal: Terminal, sources: string[], options: SourceOptions) {
  let objects: unknown[] = [];
  let edits: unknown[] = [];
  const reading = {
    ...options,
    onObject: (raw: unknown) => void objects.push(raw),
    // The simulator's controllers make the pods anew.
    onReplicas(replicas: Replicas) {
      const others = objects.filter((raw) => !replicas.leftOut.has(raw));
      for (const warning of admissionWarnings(AdmissionClasses.among(others), others)) options.warn(warning);
      objects = others.concat(replicas.manifests);
      edits = replicas.edits;
      if (options.onReplicas) options.onReplicas(replicas);
    },
  };
  return withMoment(sources, reading, ({ state, isRecorded }) =>
    settledPlanOf(state, { objects: isRecorded ? manifestsOf(state) : objects, edits }, progressBar(terminal)),
  ).finally(() => terminal.status(""));
}
