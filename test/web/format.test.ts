import { expect, test } from "vitest";
import { dollars, monthly, shortName, signed, span } from "../../web/format.ts";
import { pathsOf, queryOf } from "../../web/paths.ts";

test.each([
  [0, "$0.00"],
  [-0, "$0.00"],
  [0.0765, "$0.077"],
  [-0.0001, "$0.000"],
  [-1.5, "−$1.50"],
  [12_345.6, "$12,346"],
  [undefined, "–"],
])("writes %s dollars as %s", (value, text) => expect(dollars(value)).toBe(text));

test("writes a month as 730 hours, and a rise with its sign", () => {
  expect([monthly(1), monthly(undefined), signed(2, dollars), signed(0, dollars)]).toEqual([
    "$730",
    "–",
    "+$2.00",
    "$0.00",
  ]);
});

test.each([
  [-5000, "0s"],
  [59_600, "1m"],
  [440_000, "7m 20s"],
  [3_605_000, "1h"],
  [273_600_000, "3d 4h"],
])("writes %s ms as %s", (ms, text) => expect(span(ms)).toBe(text));

test("shortens only EC2's own host names", () => {
  const names = ["ip-10-0-1-13.ec2.internal", "i-0abc.eu-west-1.compute.internal", "db.example.internal"];
  expect(names.map(shortName)).toEqual(["ip-10-0-1-13", "i-0abc", "db.example.internal"]);
});

test("keeps any name within its part of a link, and the moment with it", () => {
  const url = new URL(pathsOf("a/b", "2027-01-04T10:00:00+01:00").node("x?y#z"), "http://kerf");
  expect(url.pathname).toBe("/clusters/a%2Fb/nodes/x%3Fy%23z");
  expect([...url.searchParams]).toEqual([["at", "2027-01-04T10:00:00+01:00"]]);
});

test("changes some of a query and keeps the rest", () => {
  expect(queryOf({ at: undefined, q: "", set: ["a:b", "c"] }, "?at=1&q=x&set=z&map=cards")).toBe(
    "?map=cards&set=a:b&set=c",
  );
});
