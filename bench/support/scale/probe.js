// Loaded into a `kerf` process with --import. As that ends, it writes what it used to file descriptor 3.
import { writeSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { cpuSeconds } from "./clock.js";

const delays = monitorEventLoopDelay({ resolution: 10 });
delays.enable();
process.on("exit", () => {
  const peakBytes = process.resourceUsage().maxRSS * 1024;
  writeSync(3, JSON.stringify({ cpuSeconds: cpuSeconds(), peakBytes, stallMs: delays.max / 1e6 }));
});
