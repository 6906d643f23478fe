import { constants, setPriority } from "node:os";
import { parentPort, workerData } from "node:worker_threads";
import { answerOn } from "./reading.ts";
import type { ThreadOptions } from "./thread.ts";

const { address, yields } = workerData as ThreadOptions;
// Only on Linux does a thread have a priority of its own.
if (yields && process.platform === "linux") {
  try {
    setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
  } catch {
    // It is lower than that already.
  }
}
if (parentPort) answerOn(parentPort, address);
