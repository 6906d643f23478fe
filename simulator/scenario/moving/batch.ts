import type { Random } from "../../random.ts";
import type { Draft } from "../drawn.ts";
import { basics, FAMILIES, job, type Shape } from "./objects.ts";

export interface Arrival {
  second: number;
  shape: Shape;
  runSeconds: number;
}

const JOBS = 240;
const ARRIVING_SECONDS = 780;
const RUN_SECONDS = { least: 10, most: 480 };
const START_SECONDS = 30;

/** Two in five are small. The rest take a quarter to a half of the largest node. */
function shapeOf(random: Random): Shape {
  if (random.chance(0.4))
    return random.pick<Shape>([
      ["3", "6Gi"],
      ["3", "6Gi"],
      ["3", "6Gi"],
      ["4", "24Gi"],
    ]);
  const cpus = random.pick([8, 10, 11.5, 11.5, 12, 12, 15]);
  return [`${cpus}`, `${cpus * random.pick([2, 4, 4, 4, 4])}Gi`];
}

/** Run times have a long tail, which is cut off, so about three in ten run for the longest time. */
function runSecondsOf(random: Random): number {
  const seconds = Math.round(-350 * Math.log(1 - random.next()));
  return Math.min(Math.max(seconds, RUN_SECONDS.least), RUN_SECONDS.most);
}

export const arrivals = (random: Random): Arrival[] =>
  Array.from({ length: JOBS }, () => ({
    second: random.between(0, ARRIVING_SECONDS),
    shape: shapeOf(random),
    runSeconds: runSecondsOf(random),
  })).sort((a, b) => a.second - b.second);

export const batch = (jobs: Arrival[]): Draft => ({
  manifests: basics(),
  spec: {
    description: "Jobs of up to eight minutes arrive in an empty cluster. An evicted one starts again from nothing.",
    duration: "45m",
    untilSettled: "10m",
    measureFrom: `${START_SECONDS}s`,
    instanceFamilies: FAMILIES,
    timeline: jobs.map(({ second, shape, runSeconds }, index) => ({
      at: `${START_SECONDS + second}s`,
      apply: [job(`job-${index}`, shape, runSeconds)],
    })),
  },
});
