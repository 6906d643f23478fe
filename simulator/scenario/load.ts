import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { visitFile } from "../../producers/dump/documents.ts";
import { filesAt, readText } from "../../producers/dump/files.ts";
import { newestEventMs } from "../../producers/dump/newest.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { InputError } from "../../schemas/errors.ts";
import { showValue } from "../../schemas/problem.ts";
import { Random } from "../random.ts";
import { CHAOS, chaosScenario } from "./chaos.ts";
import { drawnScenario } from "./drawn.ts";
import { arrivals, batch } from "./moving/batch.ts";
import { tide } from "./moving/tide.ts";
import { parseScenario } from "./parse.ts";
import type { Scenario } from "./scenario.ts";

/** The package's root is one folder further up from the compiled file than from its source. */
const ROOT = import.meta.url.endsWith(".ts") ? "../.." : "../../..";
const BUILT_IN = fileURLToPath(new URL(`${ROOT}/examples/scenarios`, import.meta.url));

/** The built-in scenarios that are drawn from the seed. The others have files. */
const DRAWN = new Map<string, (seed: number) => Scenario>([
  [CHAOS, chaosScenario],
  ["tide", (seed) => drawnScenario("tide", tide(new Random(seed).stream("tide")))],
  ["batch", (seed) => drawnScenario("batch", batch(arrivals(new Random(seed).stream("batch"))))],
]);

export async function builtInScenarios(): Promise<string[]> {
  const files = (await readdir(BUILT_IN)).filter((file) => file.endsWith(".yaml"));
  return [...DRAWN.keys(), ...files.map((file) => file.slice(0, -".yaml".length))].sort();
}

export interface RawDump {
  objects: unknown[];
  /** The newest time in it at which something has happened. */
  newestAtMs: number | undefined;
}

/** The objects of a dump as they are, of every kind: a simulation needs the workloads that Kerf does not read. */
export async function readRawDump(paths: readonly string[]): Promise<RawDump> {
  const objects: unknown[] = [];
  let newestAtMs = -Infinity;
  for (const path of paths) {
    const before = objects.length;
    for (const file of await filesAt(path)) {
      await visitFile(file, {
        object(kind, raw) {
          const read = kind && normalize(kind, raw);
          if (read && !read.ok) {
            const { key, problem } = read.rejected;
            throw new InputError(`${kind} ${showValue(key)}: ${problem.field}: ${problem.message}`);
          }
          objects.push(raw);
          if (kind) newestAtMs = Math.max(newestAtMs, newestEventMs(kind, raw));
        },
        list: () => undefined,
        stray: () => undefined,
      });
    }
    if (objects.length === before) throw new InputError(`${path}: holds no Kubernetes objects`);
  }
  return { objects, newestAtMs: Number.isFinite(newestAtMs) ? newestAtMs : undefined };
}

/** A built-in scenario by its name, or a file. */
export async function loadScenario(source: string, seed = 1): Promise<Scenario> {
  const draw = DRAWN.get(source);
  if (draw) return draw(seed);
  const known = await builtInScenarios();
  const path = known.includes(source) ? resolve(BUILT_IN, `${source}.yaml`) : source;
  if (/^\w[\w-]*$/.test(path) && !existsSync(path))
    throw new InputError(`There is no scenario or file ${showValue(source)}. Built in are: ${known.join(", ")}`);
  const name = path === "-" ? "standard input" : source;
  const scenario = parseScenario(await readText({ path, name }), name, source);
  const { spec, placeOf } = scenario;
  const dump = await readRawDump(spec.dump.map((each) => resolve(dirname(path), each))).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`${placeOf(["dump"])}: ${error.message}`) : error;
  });
  return { ...scenario, dump: dump.objects, spec: { ...spec, startTime: spec.startTime ?? dump.newestAtMs } };
}
