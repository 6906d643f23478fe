import fc from "fast-check";

/** `FUZZ_SEED=7 FUZZ_TIMES=50 npm test -- fuzz` looks further than every run does. */
export const fuzzing = (runs: number) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: runs * Number(process.env.FUZZ_TIMES ?? 1),
});

/** A place in something of any length. */
export const fraction = fc.noBias(fc.nat(99_999)).map((count) => count / 100_000);
export const at = (share: number, length: number) => Math.floor(share * length);

const AWKWARD = [
  ...[null, true, 0, -1, 0.5, 1e21, -1e21, 2 ** 53, 2 ** 53 - 1, Infinity, NaN, [], {}, [null], [[]], [{}]],
  ...[
    "",
    " ",
    "0",
    "-1",
    "1e999",
    "9Ei",
    "100%",
    "Never",
    "9999999h",
    "True",
    "\u0000",
    "\ud800",
    "a/b",
    "constructor",
  ],
  ...["0000-01-01T00:00:00Z", "9999-12-31T23:59:59.999999999-23:59", "2027-02-30T00:00:00Z"],
  JSON.parse('{"__proto__":"1","constructor":"2","toString":"3"}'),
];
const awkward = fc.oneof(
  { arbitrary: fc.constantFrom(...AWKWARD), weight: 5 },
  { arbitrary: fc.jsonValue({ maxDepth: 2 }), weight: 1 },
);

const placesIn = (value): [object, string][] =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

/** One of the values, with up to three of its parts replaced or left out. */
export const mutated = (values: readonly unknown[]) =>
  fc
    .tuple(
      fc.constantFrom(...values),
      fc.array(fc.tuple(fraction, fc.option(awkward, { nil: undefined })), { minLength: 1, maxLength: 3 }),
    )
    .map(([original, edits]) => {
      const value = structuredClone(original);
      for (const [share, replacement] of edits) {
        const places = placesIn(value);
        const [parent, key] = places[at(share, places.length)] ?? [{}, ""];
        if (replacement === undefined && !Array.isArray(parent)) delete parent[key];
        else parent[key] = structuredClone(replacement ?? null);
      }
      return value;
    });

/** The bytes, with a stretch of them replaced by noise or by another stretch. */
export const spliced = (bytes: Buffer) =>
  fc
    .tuple(
      fraction,
      fc.oneof(fc.nat(3), fc.nat(bytes.length)),
      fc.oneof(
        fc.uint8Array({ maxLength: 4 }),
        fc.constantFrom(...'\n"\\{}[],:&*!|-#\t').map(Buffer.from),
        fc
          .tuple(fraction, fc.nat(600))
          .map(([share, length]) => bytes.subarray(at(share, bytes.length)).subarray(0, length)),
      ),
    )
    .map(([share, length, insert]) => {
      const start = at(share, bytes.length);
      return Buffer.concat([bytes.subarray(0, start), insert, bytes.subarray(start + length)]);
    });
