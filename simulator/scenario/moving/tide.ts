import type { Random } from "../../random.ts";
import type { Draft } from "../drawn.ts";
import { basics, deployment, FAMILIES, pdb, type Shape } from "./objects.ts";

export const SERVICE_SHAPES: Shape[] = [
  ["250m", "512Mi"],
  ["500m", "2Gi"],
  ["1", "1Gi"],
  ["1", "4Gi"],
  ["2", "3Gi"],
  ["500m", "3Gi"],
];
const SERVICES = 12;
const SINGLES = 6;
const PERIOD_SECONDS = 600;
const WAVES = 2;
const DEPLOY_EVERY_SECONDS = 60;
/** By now the services have run for half a minute. */
const START_SECONDS = 52;

export function tide(random: Pick<Random, "next" | "pick">): Draft {
  const services = Array.from({ length: SERVICES }, (_, index) => {
    const [name, shape, replicas] = [`service-${index}`, random.pick(SERVICE_SHAPES), random.pick([3, 4, 6])];
    const upTo = replicas * random.pick([3, 4, 6]);
    const lag = `${Math.round(random.next() * 0.15 * PERIOD_SECONDS * 1000)}ms`;
    const wave = { name, replicas, upTo, period: `${PERIOD_SECONDS}s`, lag };
    return { wave, manifests: [pdb(name), deployment(name, replicas, shape, 10, index % 3 === 0)] };
  });
  const deploys = Array.from({ length: (WAVES * PERIOD_SECONDS) / DEPLOY_EVERY_SECONDS - 1 }, (_, index) => ({
    at: `${START_SECONDS + (index + 1) * DEPLOY_EVERY_SECONDS}s`,
    rollout: { name: random.pick(services).wave.name },
  }));
  const singles = Array.from({ length: SINGLES }, (_, index) =>
    deployment(`single-${index}`, 1, ["250m", "512Mi"], 20),
  );
  return {
    manifests: [...basics(), ...services.flatMap(({ manifests }) => manifests), ...singles],
    spec: {
      description:
        "Twelve services follow a ten-minute wave beside six lone replicas, and one is deployed each minute.",
      duration: `${START_SECONDS + WAVES * PERIOD_SECONDS}s`,
      kerfStartsAt: "2s",
      measureFrom: `${START_SECONDS}s`,
      instanceFamilies: FAMILIES,
      nodes: [{ pool: "default", instanceType: "m6a.2xlarge", count: 9 }],
      timeline: [...services.map(({ wave }) => ({ at: `${START_SECONDS}s`, every: "15s", wave })), ...deploys],
    },
  };
}
