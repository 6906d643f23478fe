/** Workloads of the `chaos` scenario that make a drain hard. */
import type { Random } from "../../random.ts";
import { SIM_ANNOTATION } from "../../world/settings.ts";
import { podTemplate, workload } from "../chaos-cluster.ts";

const NAME = "tolerant";

/** In half the runs, pods that no taint keeps off a node: slower to start than to stop, or the other way round. */
export function tolerantWorkloads(random: Random, calm: string): { manifests: object[]; steps: object[] } {
  if (random.chance(0.5)) return { manifests: [], steps: [] };
  const spec = { tolerations: [{ operator: "Exists" }], terminationGracePeriodSeconds: random.pick([0, 30, 30, 30]) };
  const template = podTemplate(random, NAME, spec, {
    [SIM_ANNOTATION.startSeconds]: random.pick(["2", "20"]),
    [SIM_ANNOTATION.stopSeconds]: random.pick(["2", "25"]),
  });
  const kind = random.pick(["Deployment", "Deployment", "StatefulSet"]);
  const pdb = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: NAME },
    spec: { selector: { matchLabels: { app: NAME } }, maxUnavailable: 1 },
  };
  return {
    manifests: [
      workload(kind, NAME, { replicas: random.between(1, 4), template }),
      ...(random.chance(0.6) ? [pdb] : []),
    ],
    // Two that keep coming back under their PDB hold a node for ever, and rightly. One alone must not.
    steps: [{ at: calm, scale: { kind, name: NAME, replicas: 1 } }],
  };
}
