import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut, placeAfter, placesOf } from "../../web/views/cluster/map-layout.ts";

const poolsOf = (sizes) =>
  sizes.map((zones, pool) => ({
    name: `pool-${pool}`,
    zones: zones.map((size, zone) => ({
      name: `zone-${zone}`,
      nodes: Array.from({ length: size }, (_, at) => ({ name: `${pool}.${zone}.${at}` })),
    })),
  }));
const all = () => true;

test("places every node that passes the filter once, at any width", () => {
  const sizes = fc.array(fc.array(fc.nat(40), { maxLength: 7 }), { maxLength: 4 });
  const property = fc.property(
    sizes,
    fc.integer({ min: -42, max: 2000 }),
    fc.constantFrom("cards", "squares"),
    (sizes, width, density) => {
      const pools = poolsOf(sizes);
      const passes = ({ name }) => !name.endsWith("3");
      const rows = layOut(pools, passes, width, density);
      const wanted = pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes)).filter(passes);
      expect(
        placesOf(rows)
          .map(({ node }) => node.name)
          .sort(),
      ).toEqual(wanted.map(({ name }) => name).sort());
      expect(new Set(rows.map(({ key }) => key)).size).toBe(rows.length);
    },
  );
  fc.assert(property, { seed: 1 });
});

test("keeps a pool without nodes only if it has a problem to show", () => {
  const [quiet, held] = poolsOf([[], []]);
  expect(layOut([quiet, { ...held, problem: "Its class is not ready" }], all, 800, "cards")).toMatchObject([
    { pool: { name: "pool-1" } },
  ]);
});

test("moves with the arrow keys to the nearest node, across zones and pools", () => {
  // Two zones side by side, with two cards to a row in each.
  const places = placesOf(
    layOut(
      poolsOf([
        [3, 4],
        [1, 1],
      ]),
      all,
      750,
      "cards",
    ),
  );
  const after = (key, name) =>
    placeAfter(
      key,
      places,
      places.findIndex(({ node }) => node.name === name),
    )?.node.name;
  expect(after("ArrowRight", "0.0.1")).toBe("0.1.0");
  expect(after("ArrowDown", "0.1.1")).toBe("0.1.3");
  expect(after("ArrowDown", "0.1.3")).toBe("1.1.0");
  expect(after("ArrowUp", "1.0.0")).toBe("0.0.2");
  expect(after("ArrowUp", "0.0.0")).toBeUndefined();
  expect(after("End", "0.0.0")).toBe("1.1.0");
});
