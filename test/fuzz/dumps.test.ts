import fc from "fast-check";
import { load } from "js-yaml";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { visitText } from "../../producers/dump/documents.ts";
import { InputError } from "../../schemas/errors.ts";
import { at, fraction, fuzzing, mutated, spliced } from "./support.ts";

const yaml = readFileSync(new URL("objects.yaml", import.meta.url), "utf8");
const list = load(yaml);
const items = list.items.slice(-5);
const bare = ({ kind, apiVersion, ...rest }) => rest;
const LAYOUTS = [
  { apiVersion: "v1", items, kind: "List" },
  { kind: "CSINodeList", apiVersion: "storage.k8s.io/v1", items: items.map(bare) },
  { apiVersion: "storage.k8s.io/v1", items: items.map(bare), kind: "CSINodeList" },
  items,
];

/** What a visitor is shown, in any order, or "refused". Any other error fails the test. */
async function seenIn(text) {
  const seen = [];
  const note = (...what) => seen.push(JSON.stringify(what));
  try {
    await visitText(text, { object: note, list: note, stray: note });
    return seen.sort();
  } catch (error) {
    if (error instanceof InputError) return "refused";
    throw error;
  }
}

/** As a file over the limit of one string is read. */
async function* chunksOf(text, length) {
  for (let start = 0; start < text.length; start += length) yield text.slice(start, start + length);
}
const inChunks = (text, length) => ({ start: text, chunks: chunksOf(text, length) });
const chunkLength = fc.integer({ min: 5, max: 700 });

test("JSON reads the same in chunks as whole, or is refused both ways", async () => {
  const documents = fc.array(fc.oneof(fc.constantFrom(...LAYOUTS), mutated(LAYOUTS)), { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(documents, fc.constantFrom(0, 4), chunkLength, async (values, indent, length) => {
    const text = values.map((value) => JSON.stringify(value, undefined, indent)).join("\n");
    fc.pre(values.every((value) => Array.isArray(value) || /List$/.test(JSON.stringify(value.kind)?.slice(0, -1))));
    expect(await seenIn(inChunks(text, length))).toEqual(await seenIn(text));
  });
  await fc.assert(property, fuzzing(100));
});

test("__proto__ and numbers are keys like any other, wherever a chunk ends", async () => {
  const data = String.raw`{"a":{},"__proto__":{"b":[1]},"7" :{"c":"8","d\"9":2},"e":"\"__proto__\":"}`;
  const item = `{"kind":"ConfigMap","apiVersion":"v1","data":${data}}`;
  const text = `{"kind":"List","items":[${item},${item}]}`;
  const whole = await seenIn(text);
  expect(whole.join()).toContain('"__proto__":{"b":[1]}');
  for (let length = 1; length < 40; length++) expect(await seenIn(inChunks(text, length))).toEqual(whole);
});

test("JSON that is cut off anywhere is refused", async () => {
  const property = fc.asyncProperty(
    fc.constantFrom(...LAYOUTS),
    fraction,
    chunkLength,
    async (value, share, length) => {
      const whole = JSON.stringify(value);
      const text = whole.slice(0, 1 + at(share, whole.length - 1));
      expect([await seenIn(text), await seenIn(inChunks(text, length))]).toEqual(["refused", "refused"]);
    },
  );
  await fc.assert(property, fuzzing(100));
});

test("damaged JSON is refused in chunks, unless it still parses", async () => {
  const property = fc.asyncProperty(
    spliced(Buffer.from(JSON.stringify(LAYOUTS[0]))),
    chunkLength,
    async (bytes, length) => {
      const text = bytes.toString();
      fc.pre(text.startsWith('{"'));
      const allowed = text.endsWith('"kind":"List"}') ? [] : ["refused"];
      expect([await seenIn(text), ...allowed]).toContainEqual(await seenIn(inChunks(text, length)));
    },
  );
  await fc.assert(property, fuzzing(100));
});

test("damaged YAML is read or refused as bad input, and never fails otherwise", async () => {
  const property = fc.asyncProperty(spliced(Buffer.from(yaml)), async (bytes) => {
    expect(await seenIn(bytes.toString())).toSatisfy(
      (seen) => seen === "refused" || seen.length <= 3 * list.items.length,
    );
  });
  await fc.assert(property, fuzzing(100));
});

const endless = (start, filling) => ({
  start,
  chunks: (async function* () {
    for (yield start; ;) yield filling.repeat(2 ** 16);
  })(),
});

test.each([
  ['{"kind":"List","items":[{"a":"', "x", "limited to 32 MiB"],
  ['{"kind":"List","items":[', "[", "nested deeper"],
  ['{"a":', "[", "nested deeper"],
  ['{\n"items":[\n{"a":1 "b":', "1,", "line 3: is not valid JSON"],
  ["items:\n- a: ", "x", "limited to 32 MiB"],
])("%j followed by %j without end is refused", (start, filling, words) =>
  expect(visitText(endless(start, filling), {})).rejects.toThrow(words),
);

test("a YAML list is read in chunks past what is held of it at a time", async () => {
  const item = `- apiVersion: v1\n  kind: ConfigMap\n  data: {} # ${"x".repeat(1e6)}\n`;
  const text = `apiVersion: v1\nitems:\n${item.repeat(75)}kind: List\n---\n${yaml}`;
  expect(await seenIn(inChunks(text, 2 ** 20))).toHaveLength(75 + 1 + list.items.length + 1);
});
