import fc from "fast-check";
import { expect, test } from "vitest";
import { formatQuantity, parseQuantity } from "../../schemas/values/resources.ts";
import { formatDuration, parseDuration, parseGoDuration } from "../../schemas/values/time.ts";
import { fuzzing } from "./support.ts";

const resource = fc.constantFrom("cpu", "memory", "nvidia.com/gpu");
const digits = (maxLength) => fc.string({ unit: fc.constantFrom(..."0123456789"), maxLength });
/** With its value as a fraction. */
const decimal = fc
  .tuple(digits(12), fc.option(digits(10)))
  .filter(([whole, fraction]) => whole || fraction)
  .map(([whole, fraction]) => ({
    text: fraction === null ? whole : `${whole}.${fraction}`,
    over: BigInt(whole + (fraction ?? "")),
    under: 10n ** BigInt(fraction?.length ?? 0),
  }));

const SUFFIXES = [
  ...["", "k", "M", "G", "T", "P", "E"].map((text, power) => [text, 1000n ** BigInt(power), 1n]),
  ...["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].map((text, index) => [text, 1024n ** BigInt(index + 1), 1n]),
  ...["m", "u", "n"].map((text, index) => [text, 1n, 1000n ** BigInt(index + 1)]),
  ["e3", 1000n, 1n],
  ["E+2", 100n, 1n],
  ["e-4", 1n, 10_000n],
];

test("a quantity is the least whole amount that covers it", () => {
  const property = fc.property(
    resource,
    decimal,
    fc.constantFrom(...SUFFIXES),
    (name, number, [suffix, times, per]) => {
      const [over, under] = [number.over * times * (name === "cpu" ? 1000n : 1n), number.under * per];
      const amount = parseQuantity(name, number.text + suffix);
      expect(amount === Number.MAX_SAFE_INTEGER || BigInt(amount) * under >= over).toBe(true);
      expect(BigInt(amount - 1) * under < over).toBe(true);
    },
  );
  fc.assert(property, fuzzing(300));
});

const UNIT_NS = { ns: 1n, us: 1000n, µs: 1000n, ms: 10n ** 6n, s: 10n ** 9n, m: 60n * 10n ** 9n, h: 3600n * 10n ** 9n };

test("a duration is the sum of its terms, and none past Go's longest", () => {
  const terms = fc.array(fc.tuple(decimal, fc.constantFrom(...Object.keys(UNIT_NS))), { minLength: 1, maxLength: 2 });
  const property = fc.property(terms, (given) => {
    const ns = given.reduce((sum, [{ over, under }, unit]) => sum + (over * UNIT_NS[unit]) / under, 0n);
    const ms = parseGoDuration(given.map(([{ text }, unit]) => text + unit).join(""));
    if (ns >= 2n ** 63n) expect(ms).toBeUndefined();
    else expect(Math.abs(ms - Number(ns) / 1e6)).toBeLessThan(0.51);
  });
  fc.assert(property, fuzzing(300));
});

test("what is printed reads back the same", () => {
  const amount = fc.oneof(
    fc.maxSafeNat(),
    fc.tuple(fc.nat(4000), fc.nat(41)).map(([count, power]) => count * 2 ** power),
  );
  const property = fc.property(resource, amount, fc.nat(2 ** 31 - 1), (name, count, seconds) => {
    expect(parseQuantity(name, formatQuantity(name, count))).toBe(count);
    expect(parseDuration(formatDuration(seconds * 1000))).toBe(seconds * 1000);
  });
  fc.assert(property, fuzzing(300));
});

test("noise is a safe whole amount where the grammar of Kubernetes or Go allows it, and else nothing", () => {
  const number = String.raw`(\d+\.?\d*|\.\d+)`;
  const isQuantity = new RegExp(String.raw`^\+?${number}([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$`);
  const isDuration = new RegExp(String.raw`^\+?(0|(${number}(ns|us|µs|ms|s|m|h))+)$`);
  const noise = fc.string({ unit: fc.constantFrom(..."00119..+-eEiKmsnhµ \n"), maxLength: 5 });
  const property = fc.property(noise, (text) => {
    for (const [grammar, amount] of [
      [isQuantity, parseQuantity("cpu", text)],
      [isDuration, parseGoDuration(text)],
    ])
      expect(grammar.test(text) ? Number.isSafeInteger(amount) && amount >= 0 : amount === undefined).toBe(true);
  });
  fc.assert(property, fuzzing(2000));
});
