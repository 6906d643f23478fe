import { expect, test } from "vitest";
import { plan, pool, replicas, type } from "./support.ts";

const ONE_TYPE = { types: [type("m.2", 2, 8, 0.1)], zones: ["a"] };
const pods = (count) => replicas("web", count, { cpu: 1500 });
const pricesOf = ({ launches }) => launches.map(({ offer }) => offer.priceMicros).sort((a, b) => a - b);

/** A pool that also has its one offer at half the price, out of this stock. */
function withStock(stock, { name = "default", only = false } = {}) {
  const plain = pool(name, ONE_TYPE);
  const counted = { ...plain.offers[0], priceMicros: 50_000, stock };
  return { ...plain, offers: only ? [counted] : [counted, ...plain.offers] };
}

test.each([
  { key: "reservation", left: 2, unit: "instances" },
  { key: "savings-plan", left: 120_000, unit: "microsPerHour" },
])("a counted offer is bought until its stock of $unit is used up, and then the next", (stock) => {
  const made = plan(pods(4), { pools: [withStock(stock)] });
  expect(pricesOf(made)).toEqual([50_000, 50_000, 100_000, 100_000]);
  for (const { offer, alternatives } of made.launches)
    expect(alternatives.filter((each) => each.stock && each !== offer)).toEqual([]);
});

test("pools share a stock, and a pod that finds it empty is told so", () => {
  const stock = { key: "reservation", left: 3, unit: "instances" };
  const made = plan(pods(4), { pools: ["one", "two"].map((name) => withStock(stock, { name, only: true })) });
  expect(made.launches).toHaveLength(3);
  expect(made.unplaced[0].pools[0].rejection).toEqual({
    kind: "LimitReached",
    resource: "reservation",
    needed: 1,
    left: 0,
  });
});
