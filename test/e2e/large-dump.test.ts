import { load } from "js-yaml";
import { constants } from "node:buffer";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { kerf } from "./support/kerf.ts";

const EXAMPLE = join(import.meta.dirname, "../../examples/idle-cluster.yaml");

test("a dump that is longer than any string gives the same plan as a short one", async () => {
  const folder = mkdtempSync(join(tmpdir(), "kerf-large-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "dump.json.gz");
  const items = load(readFileSync(EXAMPLE, "utf8")).items.map((item) => JSON.stringify(item));
  const padding = `${JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", data: { text: "x".repeat(1e6) } })},`;
  const packedPadding = gzipSync(padding);

  // Gzip files may be joined end to end.
  appendFileSync(path, gzipSync(`{"apiVersion":"v1","items":[${items.slice(0, 10)},`));
  for (let length = 0; length < constants.MAX_STRING_LENGTH; length += padding.length)
    appendFileSync(path, packedPadding);
  appendFileSync(path, gzipSync(`${items.slice(10)}],"kind":"List"}`));

  const plan = await kerf(["plan", path, "-o", "json"]);
  expect(plan).toEqual(await kerf(["plan", EXAMPLE, "-o", "json"]));
  expect(JSON.parse(plan.stdout).nodes).toHaveLength(4);
});
