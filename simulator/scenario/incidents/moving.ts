/** Workloads of the `chaos` scenario that move: deploys, waves of scaling, lone replicas and Jobs. */
import { ANNOTATION } from "../../../schemas/well-known.ts";
import type { Random } from "../../random.ts";
import { SIM_ANNOTATION } from "../../world/settings.ts";
import { manifest, ON_BATCH, pdb, podTemplate, selector, workload } from "../chaos-cluster.ts";

const WAVE = "tidal";
const STRATEGIES = [{}, {}, {}, { type: "Recreate" }, { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }];
const SHUT = [{ maxUnavailable: 0 }, { minAvailable: 1 }, { minAvailable: "100%" }];

const some = <T>(random: Random, most: number, make: (index: number) => T): T[] =>
  Array.from({ length: random.between(0, most) }, (_, index) => make(index));

function deployment(random: Random, name: string, replicas: number): object[] {
  const template = podTemplate(random, name, {}, { [SIM_ANNOTATION.startSeconds]: random.pick(["2", "20", "60"]) });
  const made = workload("Deployment", name, { replicas, template, strategy: random.pick(STRATEGIES) });
  return random.chance(0.3) ? [made, pdb(random, name)] : [made];
}

function job(random: Random, name: string): object {
  const spec = { restartPolicy: "Never", ...(random.chance(0.3) && ON_BATCH) };
  const template = podTemplate(random, name, spec, {
    [SIM_ANNOTATION.runSeconds]: random.pick(["10", "90", "400"]),
    [ANNOTATION.restartable]: random.pick(["false", "false", "true"]),
  });
  return manifest("batch/v1", "Job", name, { backoffLimit: random.pick([0, 2, 6]), template });
}

/** All steps fall within the storm. `services` are the other Deployments, which are deployed too. */
export function movingWorkloads(random: Random, services: string[], stormySeconds: number) {
  const at = () => `${random.between(0, stormySeconds)}s`;
  const lone = some(random, 3, (index) => `lone-${index}`);
  const waving = random.chance(0.6) ? [WAVE] : [];
  const manifests = [...lone, ...waving].flatMap((name) => deployment(random, name, 1));
  const steps = [
    ...waving.map((name) => {
      const wave = {
        name,
        replicas: random.between(0, 2),
        upTo: random.between(4, 10),
        period: `${random.between(90, 600)}s`,
      };
      return { at: "0s", every: "15s", until: `${stormySeconds}s`, wave };
    }),
    // An autoscaler adds a second replica, and takes it away again.
    ...lone
      .filter(() => random.chance(0.3))
      .flatMap((name) => [2, 1].map((replicas) => ({ at: at(), scale: { name, replicas } }))),
    ...some(random, Math.ceil(stormySeconds / 45), () => ({
      at: at(),
      rollout: { name: random.pick([...services, ...lone, ...waving]) },
    })),
    ...some(random, 4, (index) => ({ at: at(), apply: [job(random, `job-${index}`)] })),
  ];
  return { manifests, steps };
}

/** A lone replica that says whether it may be surged, under a PDB that allows nothing until `calm`, or under none. */
function single(random: Random, name: string, stormySeconds: number, calm: string) {
  const at = () => `${random.between(0, stormySeconds)}s`;
  const surge = random.pick(["auto", "never", "always", "always"]);
  const annotations = { [SIM_ANNOTATION.startSeconds]: random.pick(["2", "20", "60"]), [ANNOTATION.surge]: surge };
  const bounds = random.chance(0.7) ? [random.pick(SHUT)] : [];
  const manifests = [
    workload("Deployment", name, { replicas: 1, template: podTemplate(random, name, {}, annotations) }),
    ...bounds.map((bound) =>
      manifest("policy/v1", "PodDisruptionBudget", name, { selector: selector(name), ...bound }),
    ),
  ];
  const steps = [
    ...(random.chance(0.4) ? [random.pick([0, 2]), 1] : []).map((replicas) => ({
      at: at(),
      scale: { name, replicas },
    })),
    ...some(random, 1, () => ({ at: at(), rollout: { name } })),
    // Such a PDB may hold a drain for ever, and rightly.
    ...bounds.map(() => ({ at: calm, delete: { kind: "PodDisruptionBudget", name } })),
  ];
  return { manifests, steps };
}

export function surgingWorkloads(random: Random, stormySeconds: number, calm: string) {
  const singles = some(random, 2, (index) => single(random, `single-${index}`, stormySeconds, calm));
  return { manifests: singles.flatMap(({ manifests }) => manifests), steps: singles.flatMap(({ steps }) => steps) };
}
