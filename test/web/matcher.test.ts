import { expect, test } from "vitest";
import { parseSelector, selects } from "../../schemas/fleet/selector.ts";
import { matcherOf } from "../../web/matcher.ts";

const CLUSTERS = [
  { name: "shop", labels: { env: "prod", tier: "web" } },
  { name: "shop-eu", labels: { env: "prod-eu", myenv: "prod" } },
  { name: "lab", labels: {} },
];
const namesOf = (isKept) => CLUSTERS.filter(isKept).map(({ name }) => name);
const found = (filter) => namesOf(({ name, labels }) => matcherOf(filter)([name], labels));

test.each([
  ["env=prod", ["shop"]],
  ["env == prod", ["shop"]],
  ["env=Prod", []],
  ["env!=prod", ["shop-eu", "lab"]],
  ["env in (prod, prod-eu),tier notin (web)", ["shop-eu"]],
  ["!env", ["lab"]],
  ["constructor=x", []],
])("the filter %s finds what that selector selects", (filter, names) => {
  expect(found(filter)).toEqual(names);
  expect(namesOf((cluster) => selects(parseSelector(filter), cluster))).toEqual(names);
});

test("words are found anywhere and in any case, also beside labels", () => {
  expect(["", "SHOP", "hop eu", "shop env=prod"].map(found)).toEqual([
    ["shop", "shop-eu", "lab"],
    ["shop", "shop-eu"],
    ["shop-eu"],
    ["shop"],
  ]);
});
