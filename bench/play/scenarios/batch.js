// Jobs of many sizes and lengths arrive in an empty cluster. An evicted one starts again from nothing.
import { generateJobs, readJobs } from "../jobs.js";
import { job, nodePool } from "../manifests.js";

const EMPTYING_LIMIT_SECONDS = 300;

export const defaults = {
  jobs: "",
  count: 240,
  arrivalSeconds: 780,
  budget: "20%",
  consolidateAfter: "30s",
  warmUpSeconds: 30,
  limit: 2400,
};

export const prepare = (settings) => (settings.jobs ? readJobs(settings.jobs) : generateJobs(settings));

export async function play(stage, { budget, consolidateAfter, limit }, jobs) {
  const { meter } = stage;
  const finished = new Set();
  stage
    .mirror("batch/v1", "Job")
    .on("change", ({ metadata, status }) => status.succeeded && finished.add(metadata.name));
  await stage.create(nodePool({ consolidateAfter, budget }));
  await stage.startController();

  meter.begin();
  for (const [index, { startSecond, cpuMillis, memoryMi, runSeconds }] of jobs.entries()) {
    if (startSecond > limit) break;
    await stage.untilSecond(startSecond);
    await stage.create(
      job(`job-${index}`, runSeconds, { cpu: `${Math.ceil(cpuMillis)}m`, memory: `${Math.ceil(memoryMi)}Mi` }),
    );
  }
  const secondsToFinish = await stage.until(() => finished.size === jobs.length, limit - meter.seconds);
  await stage.until(() => meter.now().nodes === 0, EMPTYING_LIMIT_SECONDS);
  return { secondsToFinish };
}
