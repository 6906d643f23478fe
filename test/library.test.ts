import { Ajv } from "ajv";
import { loadAll } from "js-yaml";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import * as kerf from "../library/index.ts";
import { jsonSchemas } from "../schemas/json-schemas.ts";
import { ROWS } from "../schemas/keyframe.ts";
import { json } from "./cli/support.ts";

const log = await kerf.openReader("test/golden/v1.ndjson.gz");
const records = [];
for await (const batch of log.read()) records.push(...batch);
await log.close();

const schemas = jsonSchemas();
function errorsIn(name, values) {
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(schemas[name]);
  return values.map((value) => (validate(value) ? undefined : validate.errors[0].instancePath));
}

test("the docs name exactly what the package exports", () => {
  const [, table] = /## Exports\n([^]*?)\nThe types/.exec(readFileSync("docs/reference/library.md", "utf8"));
  const documented = [...table.matchAll(/^\|([^|]*)\|/gm)].flatMap(([, cell]) => cell.match(/(?<=`)\w+/g) ?? []);
  expect(documented.sort()).toEqual(Object.keys(kerf).sort());
});

test("a log folds to a state that can be decided on, and its reader cannot write", () => {
  const folder = new kerf.Folder();
  for (const record of records) folder.add(record);
  const judged = kerf.decide(folder.state).verdicts.map(({ subject }) => subject.name);
  expect(kerf.machinesOf(folder.state)).toHaveLength(11);
  expect(judged).toEqual(expect.arrayContaining(folder.state.nodes.values().map(({ name }) => name)));
  expect(log).not.toHaveProperty("openWriter");
});

test("a folded state gives the waste and the teams that the command gives", async () => {
  const folder = new kerf.Folder();
  for (const record of records) folder.add(record);
  const { groups, waste, cost } = kerf.Waste.parse(await kerf.wasteOf(folder.state, { by: "namespace" }));
  expect(groups.length).toBeGreaterThan(1);
  expect(await json("waste", "test/golden/v1.ndjson.gz", "--by", "namespace")).toMatchObject({ groups, waste, cost });
});

test("one line is parsed and checked by itself", () => {
  const line = JSON.stringify(records[5]);
  expect([kerf.parseRecord(line), kerf.parseRecord(new TextEncoder().encode(line))]).toEqual([records[5], records[5]]);
  expect(() => kerf.parseRecord(line.replace('"seq":6', '"seq":7'))).toThrow(kerf.InputError);
});

test("the JSON Schema of records takes each type of a released log, and no malformed one", () => {
  const samples = [...new Map(records.map((record) => [record.type, record])).values()];
  const malformed = [
    { ...samples[0], seq: "1" },
    { ...samples[0], data: {} },
  ];
  expect(errorsIn("record", [...samples, ...malformed])).toEqual([
    ...samples.map(() => undefined),
    "/seq",
    expect.any(String),
  ]);
});

test("the JSON Schemas of scenarios and the config take what Kerf takes", () => {
  const scenarios = readdirSync("examples/scenarios")
    .flatMap((name) => loadAll(readFileSync(`examples/scenarios/${name}`, "utf8")))
    .filter((document) => document?.kind === "Scenario");
  expect(errorsIn("scenario", [...scenarios, { kind: "Scenario", spec: { duration: [] } }])).toEqual([
    ...scenarios.map(() => undefined),
    "/spec/duration",
  ]);
  const configs = [
    {},
    { mode: "manage", poolDefaults: { emptyAfter: "1m" } },
    { mode: "on" },
    { poolDefaults: { x: 1 } },
  ];
  expect(errorsIn("config", configs)).toEqual([undefined, undefined, "/mode", "/poolDefaults"]);
});

// Readers check a stored value and then use that value, not what its schema would make of it.
test("no schema of a record or a keyframe's row fills in or changes a value", () => {
  const text = JSON.stringify(z.toJSONSchema(z.object({ ...ROWS, record: kerf.Event }), { reused: "ref" }));
  expect(text).not.toContain('"default":');
});

test("a workload is explained as its JSON Schema says, and anything else is refused", async () => {
  const explained = (name) => kerf.explainWorkload(name, "examples/idle-cluster.yaml", { at: "+1m", warn: () => {} });
  const account = await explained("deployment/web");
  expect([account.podCount, ...errorsIn("workload", [account])]).toEqual([2, undefined]);
  await expect(explained("default")).rejects.toThrow("default is a NodePool");
});
