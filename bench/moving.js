// Plays a family of moving workloads in the simulator, against this code and against an earlier commit.
// Usage: npm run bench moving -- [--only REGEX] [--seeds 1,2] [--against HASH|none] [--json] [--write FOLDER]
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { builtInCatalog } from "../dist/producers/catalog/built-in.js";
import { drawnScenario } from "../dist/simulator/scenario/drawn.js";
import { simulate } from "../dist/simulator/simulate.js";
import { baseline } from "./support/moving/baseline.js";
import { CASES } from "./support/moving/family.js";

const FIGURES = [
  "dollars",
  "dollarsFloor",
  "launches",
  "evictions",
  "unboundPodSeconds",
  "downSeconds",
  "lostJobSeconds",
];
const COLUMNS = {
  "$ over floor": ({ dollars, dollarsFloor }) => (dollars - dollarsFloor).toFixed(2),
  "× floor": ({ dollars, dollarsFloor }) => (dollars / dollarsFloor).toFixed(2),
  launches: (figures) => figures.launches,
  evictions: (figures) => figures.evictions,
  "unbound pod-s": (figures) => figures.unboundPodSeconds,
  "seconds down": (figures) => figures.downSeconds,
  "lost Job-s": (figures) => figures.lostJobSeconds,
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readOptions() {
  const text = (standard) => ({ type: "string", default: standard });
  const options = {
    only: text(""),
    seeds: text("1"),
    against: text("026e516"),
    write: text(""),
    json: { type: "boolean" },
  };
  try {
    const { values } = parseArgs({ options });
    return { ...values, only: new RegExp(values.only) };
  } catch (error) {
    return refuse(error.message);
  }
}

const { only, seeds, against, json, write } = readOptions();
if (!/^\d+(,\d+)*$/.test(seeds)) refuse(`--seeds must be whole numbers such as 1,2,3, not ${seeds}`);
// A branch's name would not do as the key of the cache.
if (!/^([0-9a-f]{7,40}|none)$/.test(against)) refuse(`--against must be a commit's hash or none, not ${against}`);
const cases = CASES.filter(({ name }) => only.test(name));
if (cases.length === 0) refuse(`--only matches none of:\n${CASES.map(({ name }) => name).join("\n")}`);

const catalog = await builtInCatalog();
const playEarlier = against === "none" ? undefined : baseline(against, catalog);
const sum = (runs) => Object.fromEntries(FIGURES.map((key) => [key, runs.reduce((total, run) => total + run[key], 0)]));
const printRow = (name, cells) => console.log(name.padEnd(30) + cells.map((cell) => cell.padStart(17)).join(""));

function report(name, runs) {
  const [now, earlier] = [sum(runs.map((run) => run.now)), playEarlier && sum(runs.map((run) => run.earlier))];
  if (json) return console.log(JSON.stringify({ name, now, earlier }));
  printRow(
    name,
    Object.values(COLUMNS).map((show) => `${show(now)}${earlier ? ` (${show(earlier)})` : ""}`),
  );
}

/** As a file for `kerf simulate`, whose log `kerf explain` can then read. */
function writeScenario(name, seed, { spec, manifests }) {
  const documents = [{ apiVersion: "kerf.dev/v1", kind: "Scenario", spec }, ...manifests];
  mkdirSync(write, { recursive: true });
  const file = join(write, `${name.replaceAll("/", "_")}_seed-${seed}.yaml`);
  writeFileSync(file, documents.map((document) => `${JSON.stringify(document)}\n`).join("---\n"));
}

if (!json) {
  console.log(`Sums over seeds ${seeds}.${playEarlier ? ` In brackets: commit ${against}.` : ""}`);
  printRow("", Object.keys(COLUMNS));
}
const all = [];
for (const { name, draft } of cases) {
  const runs = [];
  for (const seed of seeds.split(",").map(Number)) {
    if (write) writeScenario(name, seed, draft(seed));
    const scenario = drawnScenario(name, draft(seed));
    const { violation, ...now } = await simulate({ scenario, seed, catalog });
    if (!violation) runs.push({ now: sum([now]), earlier: await playEarlier?.(scenario, seed) });
    else {
      // A broken invariant ends the run early, so its figures would flatter it.
      console.error(`${name}, seed ${seed}, is left out: ${violation.rule}: ${violation.message}, at ${violation.at}`);
      process.exitCode = 1;
    }
  }
  if (runs.length > 0) report(name, runs);
  all.push(...runs);
}
if (all.length > 0) report("all", all);
