import fc from "fast-check";
import { load } from "js-yaml";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { newestEventMs } from "../../producers/dump/newest.ts";
import { normalize } from "../../producers/normalize/index.ts";
import { ENTITIES, Rejected, WATCHED_KINDS } from "../../schemas/observations.ts";
import { USES_BEFORE_COMPILING } from "../../schemas/values/compiled.ts";
import { fuzzing, mutated } from "./support.ts";

const { items } = load(readFileSync(new URL("objects.yaml", import.meta.url), "utf8"));

// A record that fails its schema ends the writer's term, and the object would do so again after every restart.
test.each(WATCHED_KINDS)("any %s becomes a record that the log takes, or a rejection that names a field", (kind) => {
  const originals = items.filter((item) => item.kind === kind);
  const first = [];
  const property = fc.property(mutated(originals), (raw) => {
    const result = normalize(kind, raw);
    if (first.length < 100) first.push([raw, result]);
    const stored = JSON.parse(JSON.stringify(result.ok ? result.entity : result.rejected));
    expect((result.ok ? ENTITIES[kind] : Rejected).safeParse(stored).error).toBeUndefined();
    if (result.ok) expect(newestEventMs(kind, raw)).toSatisfy((ms) => ms === -Infinity || Math.abs(ms) <= 8.64e15);
    else expect(stored.problem).not.toMatchObject({ field: "" });
  });
  expect(originals.map((raw) => normalize(kind, raw).rejected)).toEqual(originals.map(() => undefined));
  fc.assert(property, fuzzing(100));
  // By now the schema is compiled, which must change no value and no message.
  for (let use = 0; use < USES_BEFORE_COMPILING; use++) normalize(kind, originals[0]);
  for (const [raw, result] of first) expect(normalize(kind, raw)).toEqual(result);
});
