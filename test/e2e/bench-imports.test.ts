import { build } from "esbuild";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const BENCH = join(import.meta.dirname, "../../bench");

// Benchmarks have no types and are too slow to run here, so nothing else notices a rename.
test("all that the benchmarks import is in the build", async () => {
  const files = readdirSync(BENCH, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".js"));
  const { errors, outputFiles } = await build({
    entryPoints: files.map((file) => join(BENCH, file)),
    ...{ bundle: true, splitting: true, write: false, outdir: "unwritten", logLevel: "silent" },
    ...{ platform: "node", format: "esm", packages: "external" },
  });
  expect(errors).toEqual([]);
  expect(outputFiles.length).toBeGreaterThanOrEqual(files.length);
});
