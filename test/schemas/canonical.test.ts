import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { canonicalJson, digestOf, sameValue } from "../../schemas/values/canonical.ts";
import { compiled } from "../../schemas/values/compiled.ts";
import { Sharer } from "../../schemas/values/sharing.ts";

// Few keys and leaves, so that two values are often equal or nearly so.
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(0, 1, "1", null),
    fc.array(tie("value"), { maxLength: 2 }),
    fc
      .array(
        fc.tuple(
          fc.constantFrom("b", "10", "9", "__proto__", "constructor"),
          fc.option(tie("value"), { nil: undefined }),
        ),
        { maxLength: 3 },
      )
      .map(Object.fromEntries),
  ),
}));

/** How released versions wrote it. Digests of it stand on NodeClaims and in logs. */
const releasedJson = (whole) =>
  JSON.stringify(whole, (_, part) =>
    part && typeof part === "object" && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

test("canonical JSON is as released, and values are the same exactly when theirs is", () => {
  const property = fc.property(value, value, (a, b) => {
    expect(canonicalJson(a)).toBe(releasedJson(a));
    expect(sameValue(a, b)).toBe(releasedJson(a) === releasedJson(b));
    expect(sameValue(a, JSON.parse(releasedJson(a)))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(digestOf({})).toBe("44136fa355b3678a");
});

test("equal values share one object, whatever their family", () => {
  const sharer = new Sharer(100);
  const first = sharer.share([1], "x");
  expect(sharer.share([2], "x")).toEqual([2]);
  for (const family of ["x", "x", "y", undefined]) expect(sharer.share([1], family)).toBe(first);
});

test.each([
  ["values", (sharer) => sharer.share([123456789])],
  ["families", (sharer) => sharer.share([1], "a long name")],
])("what a sharer remembers of %s is bounded", (_, overfill) => {
  const sharer = new Sharer(10);
  const first = sharer.share([1]);
  overfill(sharer);
  expect(sharer.share([1])).not.toBe(first);
});

test("a schema is compiled once it is in steady use", () => {
  const schema = z.object({ count: z.int() });
  const versions = [...new Set(Array.from({ length: 1000 }, () => compiled(schema)))];
  expect(versions.map((version) => version === schema)).toEqual([true, false]);
});
