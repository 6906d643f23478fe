import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { readCatalogFile, readPricesFile } from "../../producers/catalog/files.ts";
import { builtInCatalog } from "../../producers/catalog/index.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-catalog-"));
afterAll(() => rmSync(dir, { recursive: true }));
const path = join(dir, "file.json");
const saved = (content) => (writeFileSync(path, content), path);
const refusal = (message) => ({ name: "InputError", message: expect.stringContaining(`${path}: ${message}`) });

const PRICES = '{\r\n  "m6i.large": 0.096\r\n}\r\n';
const catalog = await builtInCatalog();
const [type] = catalog.types;

const EXPECTED = 'must be one JSON object from instance type to dollars an hour, such as {"m6i.large": 0.096}';

test.each([
  ["plain", PRICES],
  ["with a byte-order mark", `\ufeff${PRICES}`],
  ["as UTF-16", Buffer.from(`\ufeff${PRICES}`, "utf16le")],
  ["gzipped", gzipSync(PRICES)],
])("reads prices saved %s", async (_, content) => {
  expect(await readPricesFile(saved(content))).toEqual({ "m6i.large": 96_000 });
});

test.each([
  ["", `${EXPECTED}, but is empty`],
  ['// Prices\n{"m6i.large": 0.096}', `${EXPECTED}, but starts with "// Prices"`],
  ["m6i.large,0.096", "must be one JSON object"],
  ["[]", "must be one JSON object"],
  ["{}", "holds no prices"],
  ['{"m6i.large": 0.0', "is cut off"],
  ['{"m6i.large": "0.096"}', '"m6i.large": must be a number'],
  ['{"m6i.large": 0}', '"m6i.large": must be a number'],
  ['{"m6i.large": 1e999}', '"m6i.large": must be a number'],
  ['{"m6i.large": 0.096, "m6i.large": 0.188}', '"m6i.large": is listed twice'],
  ['{"__proto__": 1}', '"__proto__": is not an instance type'],
])("refuses the prices %j", async (content, message) => {
  await expect(readPricesFile(saved(content))).rejects.toMatchObject(refusal(message));
});

test("reads back a saved catalogue", async () => {
  expect(await readCatalogFile(saved(JSON.stringify(catalog)))).toEqual(catalog);
});

test.each([
  [undefined, "types: is required"],
  [[], "types: must not be empty"],
  [[{ ...type, cpus: "2" }], "types[0].cpus: must be a number"],
  [[type, type], "types[1].name"],
  [[{ ...type, offeredIn: [0] }], "types[0].offeredIn"],
  [[{ ...type, spotMicros: [1] }], "types[0].spotMicros"],
])("refuses a faulty catalogue (%#)", async (types, message) => {
  await expect(readCatalogFile(saved(JSON.stringify({ ...catalog, types })))).rejects.toMatchObject(refusal(message));
});

test("names a file that is missing", async () => {
  await expect(readPricesFile(join(dir, "none.json"))).rejects.toThrow("none.json: no such file");
});
