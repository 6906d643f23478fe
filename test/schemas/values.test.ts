import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { allows, firstUnmet, formatRequirement, matches, selectorOf } from "../../schemas/values/requirements.ts";
import {
  addResources,
  amountOf,
  formatQuantity,
  maxResources,
  parseQuantity,
  subtractResources,
} from "../../schemas/values/resources.ts";
import { countOf, formatAmount, own, toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { formatTaint, hasTaint, tolerates } from "../../schemas/values/taints.ts";
import {
  formatDuration,
  formatTime,
  formatTimeNear,
  parseDuration,
  parseGoDuration,
} from "../../schemas/values/time.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1 });

describe("quantities", () => {
  test.each([
    ["cpu", "1.5", 1500],
    ["cpu", "0.1", 100],
    ["cpu", ".5", 500],
    ["cpu", "100u", 1],
    ["memory", "1.5Gi", 1610612736],
    ["memory", "129e6", 129_000_000],
    ["memory", "1k", 1000],
    ["memory", "1500m", 2],
    ["memory", "1E", Number.MAX_SAFE_INTEGER],
  ])("%s %s is %d", (resource, text, amount) => expect(parseQuantity(resource, text)).toBe(amount));

  test.each(["", ".", "Gi", "-1", "1K", "1GB", "1 Gi", "1,5", "0x10", "1e", "1e9999"])("%j is none", (text) =>
    expect(parseQuantity("memory", text)).toBeUndefined(),
  );

  test("formatting loses nothing", () =>
    check(
      fc.constantFrom("cpu", "memory", "pods"),
      fc.nat(),
      fc.constantFrom(1, 1000, 1024, 2 ** 20),
      (name, n, unit) => {
        expect(parseQuantity(name, formatQuantity(name, n * unit))).toBe(n * unit);
      },
    ));

  test("arithmetic goes resource by resource, whatever their names", () => {
    const names = ["cpu", "memory", "constructor"];
    const resources = fc.dictionary(fc.constantFrom(...names), fc.nat());
    check(resources, resources, fc.constantFrom(...names), (a, b, name) => {
      const [x, y] = [own(a, name) ?? 0, own(b, name) ?? 0];
      const results = [addResources, subtractResources, maxResources].map((each) => amountOf(each(a, b), name));
      expect(results).toEqual([x + y, Math.max(x - y, 0), Math.max(x, y)]);
    });
  });
});

describe("durations and times", () => {
  test.each([
    ["1h30m", 5_400_000, 5_400_000],
    ["720h0m0s", 2_592_000_000, 2_592_000_000],
    ["1.5h", 5_400_000, undefined],
    ["300ms", 300, undefined],
    ["+5s", 5000, undefined],
    ["0", 0, undefined],
    ...["", "+", "10", "1d", "-1h", "1h 30m", "h", "1h+2m", "9999999h"].map((text) => [text, undefined, undefined]),
  ])("%j is %s to Go and %s to a pool", (text, go, pool) =>
    expect([parseGoDuration(text), parseDuration(text)]).toEqual([go, pool]),
  );

  test("formatting whole seconds loses nothing", () =>
    check(fc.nat(), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000));

  test("a time has its date only on another day", () => {
    const ms = Date.parse("2027-01-04T08:57:00Z");
    expect([formatTime(ms), formatTime(ms + 5)]).toEqual(["2027-01-04T08:57:00Z", "2027-01-04T08:57:00.005Z"]);
    expect([formatTimeNear(ms, ms + 1e6), formatTimeNear(ms, ms + 1e8)]).toEqual(["08:57:00", "2027-01-04 08:57:00"]);
  });
});

describe("requirements", () => {
  test.each([
    ["In", [false, false, true, false, false]],
    ["NotIn", [true, true, false, true, true]],
    ["Exists", [false, true, true, true, true]],
    ["DoesNotExist", [true, false, false, false, false]],
    ["Gt", [false, false, false, true, false]],
    ["Gte", [false, false, true, true, false]],
    ["Lt", [false, true, false, false, false]],
    ["Lte", [false, true, true, false, false]],
  ])("%s 5, of no label, 4, 5, 10 and an empty one", (operator, expected) => {
    const labels = [undefined, "4", "5", "10", ""];
    expect(labels.map((value) => allows({ key: "k", operator, values: ["5"] }, value))).toEqual(expected);
  });

  test("labels select whatever has all of them", () => {
    const labels = fc.dictionary(fc.constantFrom("a", "b", "constructor"), fc.constantFrom("x", "y"));
    check(labels, labels, (wanted, held) => {
      expect(matches(selectorOf(wanted), held)).toBe(Object.keys(wanted).every((key) => held[key] === wanted[key]));
    });
  });

  test("the first unmet one can be named", () => {
    expect(formatRequirement(firstUnmet(selectorOf({ a: "1", b: "2", c: "3" }), { a: "1" }))).toBe("b In [2]");
    expect(matches([{ key: "constructor", operator: "Exists", values: [] }], {})).toBe(false);
  });
});

describe("taints", () => {
  const taint = { key: "tier", value: "5", effect: "NoSchedule" };

  test.each([
    [{ operator: "Exists" }, true],
    [{ operator: "Exists", effect: "NoExecute" }, false],
    [{ key: "other", operator: "Exists" }, false],
    [{ key: "tier", operator: "Equal", value: "5" }, true],
    [{ key: "tier", operator: "Equal" }, false],
    [{ key: "tier", operator: "Gt", value: "4" }, true],
    [{ key: "tier", operator: "Lt", value: "5" }, false],
  ])("%j tolerates tier=5: %s", (toleration, expected) => expect(tolerates([toleration], taint)).toBe(expected));

  test("a taint is known by its key and effect", () => {
    expect(hasTaint([taint], { key: "tier", effect: "NoSchedule" })).toBe(true);
    expect(hasTaint([taint], { ...taint, effect: "NoExecute" })).toBe(false);
    expect(formatTaint(taint)).toBe("tier=5:NoSchedule");
  });
});

describe("amounts", () => {
  test("a percentage is the least count that covers it", () =>
    check(fc.nat(100), fc.nat(5000), (percent, total) => {
      const count = countOf({ percent }, total);
      return count * 100 >= percent * total && (count - 1) * 100 < percent * total;
    }));

  test("counts and prices keep their value", () => {
    expect([countOf({ count: 7 }, 3), formatAmount({ count: 7 }), formatAmount({ percent: 7 })]).toEqual([
      7,
      "7",
      "7%",
    ]);
    check(fc.nat(), (micros) => toMicros(toDollars(micros)) === micros);
  });
});
