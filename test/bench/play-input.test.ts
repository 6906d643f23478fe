import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readArguments } from "../../bench/play/arguments.js";
import { readCrds } from "../../bench/play/crds.js";
import { generateJobs, readJobs } from "../../bench/play/jobs.js";
import { readShapes } from "../../bench/play/prices.js";

const HEADER = "startSecond,cpuMillis,memoryMi,runSeconds\n";
const dir = mkdtempSync(join(tmpdir(), "kerf-play-input-"));
afterAll(() => rmSync(dir, { recursive: true }));

function fileOf(text: string) {
  writeFileSync(join(dir, "input"), text);
  return join(dir, "input");
}

test("the seed decides the Jobs", () => {
  const jobsOf = (seed: number) => generateJobs({ seed, count: 50, arrivalSeconds: 100 });
  const starts = jobsOf(1).map(({ startSecond }) => startSecond);
  expect(starts).toHaveLength(50);
  expect(starts).toEqual(starts.toSorted((a, b) => a - b));
  expect(starts.at(-1)).toBeLessThanOrEqual(100);
  expect(jobsOf(1)).toEqual(jobsOf(1));
  expect(jobsOf(2)).not.toEqual(jobsOf(1));
});

test("a spreadsheet's Jobs are read by column name, and sorted by arrival", () => {
  const path = fileOf('\uFEFFname,runSeconds,"memoryMi",cpuMillis,startSecond\r\nb,9,64,100,5\r\n\r\na,7,32,50,0\r\n');
  expect(readJobs(path)).toEqual([
    { startSecond: 0, cpuMillis: 50, memoryMi: 32, runSeconds: 7 },
    { startSecond: 5, cpuMillis: 100, memoryMi: 64, runSeconds: 9 },
  ]);
});

test.each([
  ["", "has no column startSecond"],
  [HEADER, "has no Jobs"],
  [`${HEADER}0,1,1\n`, "line 2: 3 values for 4 columns"],
  [`${HEADER}\n0,1,1Gi,1\n`, 'line 3: memoryMi must be a number of at least 1, not "1Gi"'],
  [`${HEADER},1,1,1\n`, "line 2: startSecond must be"],
])("the Jobs %j are refused", (text, message) => expect(() => readJobs(fileOf(text))).toThrow(message));

test("the cloud sells the built-in catalogue, or only what a file prices", () => {
  expect(readShapes(undefined).length).toBeGreaterThan(500);
  expect(readShapes(fileOf('{"g5.xlarge": 2}'))).toMatchObject([{ cpus: 4, pods: 58, gpus: 1, dollars: 2 }]);
});

test.each([
  ["{", "is not JSON"],
  ["null", "must hold an object"],
  ['{"m6i.large": "1"}', "the price of m6i.large must be a number"],
  ['{"z9.huge": 1}', "no instance type that is known"],
])("the prices %s are refused", (text, message) => expect(() => readShapes(fileOf(text))).toThrow(message));

test("a folder of CRDs must define Karpenter's kinds", () => {
  expect(readCrds(join(import.meta.dirname, "../../charts/kerf/definitions"))).toEqual(readCrds(undefined));
  expect(() => readCrds(dir)).toThrow("no definition of NodePool");
});

test("settings override a scenario's defaults, and all after -- is the controller's", () => {
  expect(readArguments("slow-roll --set seed=2 -- kerf --set x".split(" "))).toMatchObject({
    settings: { seed: 2, nodes: 12, bootSeconds: 20 },
    command: ["kerf", "--set", "x"],
  });
});

test.each([
  ["ebb -- kerf", "no scenario named ebb"],
  ["tide", "controller's command"],
  ["tide --set pods=1 -- kerf", 'no setting "pods"'],
  ["tide --set period=0 -- kerf", "period must be a whole number of at least 1"],
  ["tide --set seed -- kerf", "NAME=VALUE"],
])("the command line %j is refused", (line, message) => expect(() => readArguments(line.split(" "))).toThrow(message));
