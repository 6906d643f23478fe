// Plays the chaos scenario under all faults for many seeds, on one worker process for each core.
// Usage: node scripts/sweep.mjs [LAST_SEED] [FIRST_SEED], after npm run build.
import { fork } from "node:child_process";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";

async function work() {
  const { checkSeed } = await import("../dist/analysis/sweep.js");
  process.on("message", async (seed) => {
    const failure = await checkSeed(seed).catch((error) => `Seed ${seed} ended in an error: ${error.stack}`);
    process.send({ failure });
  });
  process.send({});
}

async function sweep(last, first) {
  if (![first, last].every(Number.isSafeInteger) || first > last) {
    console.error("Usage: node scripts/sweep.mjs [LAST_SEED] [FIRST_SEED]");
    return 2;
  }
  let [next, failures] = [first, 0];
  const startedAtMs = Date.now();
  const serve = () =>
    new Promise((resolve) => {
      const worker = fork(fileURLToPath(import.meta.url), ["--worker"]);
      let seed;
      worker.on("message", ({ failure }) => {
        if (failure) console.error(failure);
        failures += failure ? 1 : 0;
        if (seed % 100 === 0) console.log(`Seed ${seed} is done.`);
        if (next > last) worker.disconnect();
        else worker.send((seed = next++));
      });
      worker.on("exit", (status, signal) => {
        if (status !== 0) console.error(`A worker died (${signal ?? status}) on seed ${seed}.`);
        failures += status === 0 ? 0 : 1;
        resolve();
      });
    });
  await Promise.all(Array.from({ length: availableParallelism() }, serve));
  console.log(`${next - first} seeds, ${failures} failed, in ${Math.round((Date.now() - startedAtMs) / 1000)} s.`);
  return failures > 0 ? 1 : 0;
}

const [, , last = "1000", first = "1"] = process.argv;
if (last === "--worker") await work();
else process.exitCode = await sweep(Number(last), Number(first));
