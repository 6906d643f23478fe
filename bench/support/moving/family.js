// The workloads of the moving benchmark. Each is drawn from a seed, and starts from an empty pool.
import { Random } from "../../../dist/simulator/random.js";
import { basics, deployment, FAMILIES, job, pdb } from "../../../dist/simulator/scenario/moving/objects.js";
import { SERVICE_SHAPES } from "../../../dist/simulator/scenario/moving/tide.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
/** The first fleet has been bought and has come to rest by then. All other times are seconds from there. */
const WARM_UP = 20 * MINUTE;
const at = (second) => `${WARM_UP + Math.round(second)}s`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

// A curve gives each service a function from the time, which only rises, to a height from 0 to 1.
const flat = () => () => 0.5;
const wave = (period) => (random) => {
  const lag = random.next() * 0.15;
  return (second) => (1 - Math.cos(2 * Math.PI * Math.max(second / period - lag, 0))) / 2;
};
const ramp = (from, to, seconds) => () => (second) => from + (to - from) * Math.min(second / seconds, 1);
/** All services jump together, at uneven times. */
const steps = (meanSeconds) => (_, shared) => {
  let [height, until] = [0, 0];
  return (second) => {
    if (second > until) [height, until] = [shared.next(), second + meanSeconds * (0.25 + 1.5 * shared.next())];
    return height;
  };
};
/** Each service wanders by itself, and is drawn back to the middle. */
const noise = (random) => {
  let offset = 0;
  return () => 0.5 + (offset = 0.85 * offset + 0.3 * (random.next() - 0.5));
};
const noisy = (curve) => (random, shared) => {
  const [base, wander] = [curve(random, shared), noise(random)];
  return (second) => base(second) + (wander() - 0.5) / 2;
};

// A part gives manifests and steps.
/** An autoscaler looks `every` so many seconds. One service in four has no PDB, and one in three is spread over zones. */
const services =
  (count, curve, { every = 15, deployEvery } = {}) =>
  (random, seconds) => {
    const sharedSeed = random.next();
    const drawn = times(count, (index) => {
      const [name, low] = [`service-${index}`, random.pick([2, 3, 4])];
      const [high, heightAt] = [low * random.pick([3, 4, 6]), curve(random, new Random(sharedSeed))];
      const sizes = times(seconds / every, (look) =>
        Math.round(low + (high - low) * Math.min(Math.max(heightAt(look * every), 0), 1)),
      );
      const manifest = deployment(
        name,
        sizes[0],
        random.pick(SERVICE_SHAPES),
        random.pick([5, 10, 30]),
        index % 3 === 0,
      );
      return {
        manifests: index % 4 === 3 ? [manifest] : [manifest, pdb(name)],
        steps: sizes.flatMap((replicas, look) =>
          look > 0 && replicas !== sizes[look - 1] ? { at: at(look * every), scale: { name, replicas } } : [],
        ),
      };
    });
    const deploys = times(deployEvery ? seconds / deployEvery : 0, (index) => ({
      at: at((index + random.next()) * deployEvery),
      rollout: { name: `service-${random.between(0, count - 1)}` },
    }));
    return merged([...drawn, { steps: deploys }]);
  };
const singles = (count) => () => ({
  manifests: times(count, (index) => deployment(`single-${index}`, 1, ["250m", "512Mi"], 20)),
});
/** They arrive in the first half of the run, and their run times are even on a logarithmic scale. */
const jobs = (count, shortest, longest) => (random, seconds) => ({
  steps: times(count, (index) => {
    const cpus = random.pick([1, 2, 3, 3, 6, 11]);
    const shape = [`${cpus}`, `${cpus * random.pick([2, 4])}Gi`];
    const runSeconds = Math.round(shortest * (longest / shortest) ** random.next());
    return { at: at((random.next() * seconds) / 2), apply: [job(`job-${index}`, shape, runSeconds)] };
  }),
});

function merged(parts) {
  return { manifests: parts.flatMap((part) => part.manifests ?? []), steps: parts.flatMap((part) => part.steps ?? []) };
}

/** How long each runs, and its parts. The long ones have small fleets. */
const WORKLOADS = {
  "wave-10m": [30 * MINUTE, services(6, wave(10 * MINUTE)), singles(3)],
  "wave-1h": [2 * HOUR, services(5, wave(HOUR), { every: 30 }), singles(2)],
  "wave-6h": [12 * HOUR, services(3, wave(6 * HOUR), { every: MINUTE }), singles(2)],
  "wave-24h": [DAY, services(3, wave(DAY), { every: MINUTE }), singles(2)],
  "ramp-up": [40 * MINUTE, services(6, ramp(0, 1, 20 * MINUTE))],
  "ramp-down": [HOUR, services(6, ramp(1, 0, 20 * MINUTE)), singles(3)],
  steps: [2 * HOUR, services(5, steps(20 * MINUTE)), singles(2)],
  noise: [30 * MINUTE, services(5, noise, { every: 30 }), singles(2)],
  deploys: [30 * MINUTE, services(6, flat, { deployEvery: 2 * MINUTE }), singles(3)],
  "jobs-short": [30 * MINUTE, jobs(60, 10, 5 * MINUTE)],
  "jobs-long": [6 * HOUR, jobs(20, 10 * MINUTE, 2 * HOUR)],
  mixed: [
    HOUR,
    services(5, noisy(wave(30 * MINUTE)), { every: MINUTE, deployEvery: 5 * MINUTE }),
    singles(3),
    jobs(15, 30, 20 * MINUTE),
  ],
};

/** A node registers this long after its launch, give or take the jitter, and is Ready 5 s later. */
const BOOTS = { "30s": { boot: "20s", bootJitter: "10s" }, "5m": { boot: "280s", bootJitter: "30s" } };

function draftOf(workload, boot, consolidateAfter, seed) {
  const [seconds, ...parts] = WORKLOADS[workload];
  const random = new Random(seed).stream(workload);
  const { manifests, steps: timeline } = merged(parts.map((part) => part(random, seconds)));
  return {
    manifests: [...basics(consolidateAfter), ...manifests],
    spec: { duration: at(seconds), measureFrom: at(0), instanceFamilies: FAMILIES, world: BOOTS[boot], timeline },
  };
}

/** Every workload with each boot time and each `consolidateAfter`. */
export const CASES = Object.keys(WORKLOADS).flatMap((workload) =>
  Object.keys(BOOTS).flatMap((boot) =>
    ["0s", "30s"].map((after) => ({
      name: `${workload}/boot-${boot}/after-${after}`,
      draft: (seed) => draftOf(workload, boot, after, seed),
    })),
  ),
);
