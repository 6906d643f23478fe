import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lastDipMs, swingMsOf, wanderMsOf } from "../../deciders/core/history.ts";
import { expectedFallOf, hasKeptFalling, riseOf } from "../../deciders/core/trend.ts";
import { viewOf } from "../../deciders/core/view.ts";
import { noteRepacked, SAMPLE_MS } from "../../projections/history.ts";
import { DAY, HOUR, MINUTE } from "../../schemas/values/time.ts";
import { event, machine, pod, pool, Story } from "../support/story.ts";

const spansOf = (story) => story.state.histories.get("default").spans;
const sample = (story) => story.fold(event("Tick", { behindMs: 0 }));

/** A pool whose one pod asks for each of these numbers of cores in turn. */
function following(levels, everyMs = SAMPLE_MS) {
  const story = new Story([pool(), machine("a")]);
  for (const [index, cores] of levels.entries()) {
    if (index > 0) story.at(story.nowMs + everyMs).remove("Pod", `web-${index - 1}`);
    sample(story.put(pod(`web-${index}`, { on: "a", cpu: `${cores}` })));
  }
  return story;
}

const ask = (question, story, ...rest) => question(viewOf(story.state), story.state.pools.get("default"), ...rest);
const ramp = (from, step, length) => Array.from({ length }, (_, index) => from + index * step);

describe("the history", () => {
  test("passes over the dip of Kerf's own eviction, until the successor is overdue", () => {
    const story = following([1]);
    sample(story.put(pod("other", { on: "a", cpu: "1" })));
    const commands = [{ type: "EvictPod", pod: { namespace: "default", name: "other", uid: "other" }, node: "a" }];
    const decision = { sawSeq: story.state.seq, version: "test", advice: false, commands, verdicts: [], cleared: [] };
    story.at(story.nowMs + SAMPLE_MS).fold(event("Decision", decision));
    const [[action, { id }]] = story.state.attempts.entries();
    story.fold(event("Outcome", { id, action, result: "done" }));
    sample(story.remove("Pod", "other"));
    expect(spansOf(story).map(({ high }) => high)).toEqual([2000]);
    sample(story.at(story.nowMs + 2 * SAMPLE_MS));
    expect(spansOf(story).map(({ high }) => high)).toEqual([2000, 1000]);
  });

  test.each([
    [undefined, MINUTE],
    ["a repack", undefined],
  ])("after a consolidation, a launch for the plan %s overtakes it after %s ms", (plan, afterMs) => {
    const story = following([1, 2]);
    noteRepacked(story.state, "default");
    const offer = { instanceType: "large", zone: "a", capacityType: "on-demand", priceMicros: 1 };
    const launch = {
      claim: "b",
      pool: "default",
      offer,
      options: [],
      capacity: {},
      labels: {},
      pods: [],
      requests: {},
    };
    const commands = [{ type: "Provision", launch: [launch], plan }];
    const decision = { sawSeq: story.state.seq, version: "test", advice: false, commands, verdicts: [], cleared: [] };
    story.at(story.nowMs + MINUTE).fold(event("Decision", decision));
    expect(story.state.histories.get("default").overtaken?.afterMs).toBe(afterMs);
  });

  test("has one span for each level, and takes the last level of a sample", () => {
    expect(spansOf(following([1, 1, 2, 2, 1])).map(({ high }) => high)).toEqual([1000, 2000, 1000]);
    expect(spansOf(following([1, 9, 2], 1000)).map(({ high }) => high)).toEqual([2000]);
  });

  test("stays bounded and in order, and forgets no extreme of the last week", () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 150, maxLength: 200 }), (levels) => {
        const spans = spansOf(following(levels, 30 * MINUTE));
        expect(spans.length).toBeLessThanOrEqual(96);
        expect(spans.map(({ fromMs }) => fromMs)).toEqual(spans.map(({ fromMs }) => fromMs).sort((a, b) => a - b));
        expect(Math.max(...spans.map(({ high }) => high))).toBe(1000 * Math.max(...levels));
        expect(Math.min(...spans.map(({ low }) => low))).toBe(1000 * Math.min(...levels));
        expect(spans.at(-1)).toMatchObject({ low: 1000 * levels.at(-1), high: 1000 * levels.at(-1) });
      }),
      { seed: 1, numRuns: 5 },
    );
  });

  test("drops what is more than eight days old", () => {
    expect(spansOf(following([9, 1, 2, 3], 5 * DAY)).map(({ high }) => high)).toEqual([1000, 2000, 3000]);
  });

  test("takes no sample of a cluster that is half listed", () => {
    const story = following([4]);
    story.at(story.nowMs + MINUTE).fold(event("WriterStarted", { origin: "live", mode: "manage", version: "test" }));
    sample(story.remove("Pod", "web-0"));
    expect(spansOf(story).map(({ high }) => high)).toEqual([4000]);
  });
});

describe("a rise", () => {
  test("is expected to go on at its rate, and to add as much again", () => {
    expect(ask(riseOf, following(ramp(10, 1, 9)))).toEqual({ perBoot: 4000, inAll: 8000 });
  });

  test("is seen at the scale of a day's wave too", () => {
    expect(ask(riseOf, following(ramp(10, 1, 9), 4 * MINUTE))?.inAll).toBe(8000);
  });

  test.each([
    ["a burst", [1, 1, 1, 1, 1, 1, 1, 30]],
    ["a burst across two samples", [1, 1, 1, 1, 15, 30, 30, 30, 30]],
    ["a fall", ramp(20, -1, 9)],
    ["a peak that has passed", [10, 11, 12, 13, 14, 18, 22, 18, 15]],
  ])("is not seen in %s", (_, levels) => {
    expect(ask(riseOf, following(levels))).toBeUndefined();
  });

  test("that slows is expected to add less, and none passes an earlier peak", () => {
    expect(ask(riseOf, following([10, 12, 14, 16, 18, 19, 20, 21, 22])).perBoot).toBe(1000);
    expect(ask(riseOf, following([19, ...ramp(10, 1, 9)])).perBoot).toBe(1000);
  });

  test("ends when demand has stood for a while", () => {
    const story = following(ramp(10, 1, 9));
    expect(ask(riseOf, sample(story.at(story.nowMs + 10 * MINUTE)))).toBeUndefined();
  });
});

test("a fall goes on until its next step is overdue", () => {
  const story = following(ramp(20, -1, 5));
  expect(ask(hasKeptFalling, story)).toBe(true);
  expect(ask(hasKeptFalling, sample(story.at(story.nowMs + MINUTE)))).toBe(false);
});

test("demand may fall to its lowest of the last day, in a pool that has moved in that time", () => {
  const story = following([5, 3, 8, 9], HOUR);
  expect(ask(expectedFallOf, story)).toBe(6000);
  expect(ask(expectedFallOf, sample(story.at(story.nowMs + 2 * DAY)))).toBeUndefined();
  expect(ask(expectedFallOf, following([5, 3], HOUR))).toBeUndefined();
});

test("swings count where they are large enough, and have reached the level", () => {
  const story = following([8, 4, 8, 4, 8, 4], 2 * MINUTE);
  expect(ask(swingMsOf, story, 7000, 1000)).toBe(4 * MINUTE);
  expect(ask(swingMsOf, story, 9000, 1000)).toBeUndefined();
  expect(ask(swingMsOf, story, 7000, 5000)).toBeUndefined();
  expect(ask(swingMsOf, sample(story.at(story.nowMs + 10 * MINUTE)), 7000, 1000)).toBe(6 * MINUTE);
  expect(ask(swingMsOf, sample(story.at(story.nowMs + HOUR)), 7000, 1000)).toBeUndefined();
});

test("the last dip is the one before this", () => {
  expect(lastDipMs(spansOf(following([8, 4, 3, 4, 8, 9, 2], MINUTE)), 5000)).toBe(3 * MINUTE);
  expect(lastDipMs(spansOf(following([4, 8, 2], MINUTE)), 5000)).toBeUndefined();
});

test("demand takes four times as long to wander twice as far", () => {
  const story = following([4, 5], MINUTE);
  expect(wanderMsOf(spansOf(story), 2000, story.nowMs)).toBe(4 * MINUTE);
  expect(wanderMsOf(spansOf(following([4])), 2000, story.nowMs)).toBe(Infinity);
});
