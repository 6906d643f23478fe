import fc from "fast-check";
import { expect, test } from "vitest";
import { Placement } from "../../deciders/scheduling/placement.ts";
import { Floor } from "../../deciders/search/floor.ts";
import { priceOfLaunches } from "../../deciders/search/replacement.ts";
import { emptyState } from "../../projections/state.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { anchor, ON_DEMAND, planned, repacking, requires, running, storyOf } from "../support/repack.ts";
import { iso, NINE, pod as manifestOfPod } from "../support/story.ts";
import { about, GI, host, HOSTNAME, plan, pod, pool, spreadOver, stateWith, ZONE } from "./scheduling/support.ts";

const several = (count, make) => Array.from({ length: count }, (_, index) => make(`n${index}`, index));
const seeded = { seed: 1, numRuns: 150 };

test("a trial leaves a placement answering as it did before", () => {
  const kinds = [
    () => pod("plain"),
    () => pod("spread", { spread: [spreadOver("spread", ZONE)] }),
    () => pod("apart", { podAntiAffinity: [about("apart", HOSTNAME)] }),
    () => pod("beside", { podAffinity: [about("plain", ZONE)] }),
  ];
  const step = fc.tuple(fc.constantFrom("place", "remove", "removeHost"), fc.nat(3), fc.nat(3));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
      const hosts = ["a", "b", "c"].map((zone, at) => host(zone, { zone, pods: [kinds[at](), kinds[at + 1]()] }));
      const all = [...hosts, host("new", { zone: "d", pods: [kinds[0]()] })];
      const probes = kinds.map((make) => make());
      const answersOf = (placement) =>
        hosts.map((each) => ({
          room: { ...placement.roomOn(each) },
          pods: placement
            .podsOn(each)
            .map(({ name }) => name)
            .sort(),
          fits: probes.map((probe) => [placement.fit(probe, each), placement.testFor(probe)(each)]),
        }));
      const placement = new Placement(emptyState(), hosts);
      placement.trial(() => {
        for (const [verb, at, kind] of steps) {
          if (verb === "place") placement.place(kinds[kind](), all[at]);
          else if (verb === "removeHost") placement.removeHost(all[at]);
          else placement.remove(placement.podsOn(all[at])[0] ?? probes[0], all[at]);
          for (const { fits } of answersOf(placement))
            for (const [rejection, fit] of fits) expect(fit).toBe(!rejection);
        }
      });
      expect(answersOf(placement)).toEqual(answersOf(new Placement(emptyState(), hosts)));
    }),
    seeded,
  );
});

test("no packing is cheaper than the floor that spares a search", () => {
  const state = stateWith({ daemons: { agent: { cpu: 200 } } });
  const pools = [pool()];
  const floor = new Floor(state, pools);
  const size = fc.record({
    cpu: fc.integer({ min: 100, max: 6000 }),
    memory: fc.integer({ min: 1, max: 24 }).map((n) => n * GI),
  });
  let equal = 0;
  fc.assert(
    fc.property(fc.array(size, { minLength: 1, maxLength: 5 }), (sizes) => {
      const packed = priceOfLaunches(
        plan(
          sizes.map((each) => pod("web", each)),
          { state, pools },
        ).launches,
      );
      const total = (name) => sizes.reduce((sum, each) => sum + each[name], 0);
      const cover = floor.cover({ cpu: total("cpu"), memory: total("memory") }, 10 * packed) ?? [];
      const least = cover.reduce((sum, { priceMicros }) => sum + priceMicros, 0);
      expect(least).toBeLessThanOrEqual(packed);
      equal += Number(least === packed);
    }),
    seeded,
  );
  // A floor of nothing would pass the above, and spare no search.
  expect(equal).toBeGreaterThan(seeded.numRuns / 5);
});

test("among hundreds of full nodes, a search finds the one with room, and gives every node a verdict", async () => {
  const full = several(220, (name) => running(name, "large", ["1800m"]));
  const { removed, verdicts } = await planned(
    repacking({ requirements: [ON_DEMAND, requires("node.kubernetes.io/instance-type", "m6i.large")] }),
    full,
    running("spare", "large", ["500m"]),
    running("anchor", "large", [{ cpu: "1", annotations: { "karpenter.sh/do-not-disrupt": "true" } }]),
  );
  expect(removed).toEqual(["spare"]);
  const { spare, anchor: kept, ...others } = verdicts;
  expect(new Set(Object.values(others))).toEqual(new Set(["keep NoCheaperOption"]));
});

test("a search waits for pods that are shutting down, and no longer than their grace", async () => {
  const leaving = { cpu: "1", patch: { metadata: { deletionTimestamp: iso(NINE + 20 * SECOND) } } };
  const story = storyOf([repacking(), anchor(), running("a", "xlarge", ["1", leaving])]);
  await story.run(19 * SECOND);
  expect(story.issued("Repack")).toEqual([]);
  await story.run(3 * SECOND);
  expect(story.issued("Repack")).toHaveLength(1);
});

test("pods that are always shutting down hold a search for ten minutes at most", async () => {
  const story = storyOf([repacking(), anchor(), running("a", "xlarge", ["1"])]);
  for (let turn = 0; turn < 32; turn++) {
    const metadata = { deletionTimestamp: iso(story.nowMs + 25 * SECOND) };
    await story.put(manifestOfPod("worker", { on: "anchor" }, { metadata })).run(20 * SECOND);
    if (turn === 25) expect(story.issued("Repack")).toEqual([]);
  }
  expect(story.issued("Repack")).toHaveLength(1);
});
