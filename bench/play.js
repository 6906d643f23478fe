// Plays a scenario against any node controller on a real control plane, and prints its figures: docs/design/benchmark.md.
import { join } from "node:path";
import { runnerImport } from "vite";

// Node 20 cannot load the end-to-end tests' TypeScript by itself.
const { module } = await runnerImport(join(import.meta.dirname, "play/main.js"), { logLevel: "error" });
process.exit(await module.main(process.argv.slice(2)));
