import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { machine, NINE, pod, pool, Story, verdictAt, YESTERDAY } from "../support/story.ts";

const time = Date.parse;
const empty = (name, options = {}) => machine(name, { lastPodEventAtMs: YESTERDAY, ...options });
const empties = (count) => Array.from({ length: count }, (_, index) => empty(`n${index}`));
const busy = (name, options = {}) => [empty(name, options), pod(`on-${name}`, { on: name })];
const removedIn = (story) => story.issued("Disrupt").flatMap(({ remove }) => remove.map(({ node }) => node));

function removedAtOnce(...given) {
  const story = new Story(given);
  story.tick();
  return removedIn(story);
}

test.each([
  ["10% by default, rounded up", null, 11, 2],
  ["a count", [{ nodes: "3" }], 10, 3],
  ["a percentage, rounded up", [{ nodes: "25%" }], 10, 3],
  ["a percentage that comes out even", [{ nodes: "28%" }], 25, 7],
  ["zero", [{ nodes: "0" }], 3, 0],
  ["zero percent", [{ nodes: "0%" }], 3, 0],
  ["the smallest of several", [{ nodes: "50%" }, { nodes: "2" }, { nodes: "4" }], 10, 2],
  ["one that names Empty", [{ nodes: "1", reasons: ["Drifted", "Empty"] }], 4, 1],
  ["no limit where none matches", [{ nodes: "0", reasons: ["Drifted", "Underutilized"] }], 4, 4],
  ["no limit with an empty list", [], 4, 4],
])("allows %s", (_, budgets, nodes, allowed) => {
  expect(removedAtOnce(pool({ budgets }), empties(nodes))).toHaveLength(allowed);
});

test("busy nodes count towards a percentage, and other pools' nodes do not", () => {
  const elsewhere = ["x", "y", "z", "w"].map((name) => busy(name, { pool: "other" }));
  const given = [pool({ budgets: [{ nodes: "50%" }] }), pool({ name: "other" }), empties(3), busy("b"), elsewhere];
  expect(removedAtOnce(given)).toHaveLength(2);
});

test("nodes that are not Ready, or that a user deleted, use the budget up", async () => {
  const story = new Story([
    pool({ budgets: [{ nodes: "3" }] }, { metadata: { annotations: { "kerf.dev/repair": "off" } } }),
    empties(3),
    busy("sick", { ready: false }),
    empty("doomed"),
  ]);
  await story.delete("Node", "doomed");
  story.tick();
  expect(removedIn(story)).toEqual(["doomed", "n0"]);
  expect(story.verdict("n1").reason).toMatchObject({ kind: "Budget", allowed: 3, total: 5, notReady: 1 });
});

test("a budget never holds back what a user deleted", async () => {
  const story = new Story([pool({ budgets: [{ nodes: "0" }] }), empty("a")]);
  await story.delete("NodeClaim", "claim-a");
  await story.run(MINUTE, { until: "TerminateInstance" });
  expect(story.verdict("a").reason.kind).toBe("Deleted");
});

test("a never-used node counts as Empty", () => {
  const given = [pool({ budgets: [{ nodes: "0", reasons: ["Empty"] }] }), machine("a")];
  expect(verdictAt(NINE, given)).toMatchObject({ verdict: "keep", reason: { kind: "Budget" } });
});

test("the longest empty goes first, ties by order of sight, and the next once that is terminated", async () => {
  const nodes = [empty("a", { lastPodEventAtMs: YESTERDAY + HOUR }), empty("z"), empty("m")];
  const story = await new Story([pool({ budgets: [{ nodes: "1" }] }), nodes]).run(MINUTE, {
    until: "TerminateInstance",
  });
  expect(removedIn(story)).toEqual(["z"]);
  expect(story.verdict("m")).toMatchObject({ verdict: "wait", reason: { kind: "Budget", disrupting: 1 } });
  expect(story.taints("m")).toEqual(["kerf.dev/idle"]);

  await story.run(2 * SECOND);
  expect(removedIn(story)).toEqual(["z", "m"]);
});

describe("a scheduled budget of zero", () => {
  const frozen = (schedule, duration) => ({ nodes: "0", schedule, duration });
  const inZone = (zone) => ({ annotations: { "kerf.dev/timezone": zone } });
  /** When the node may go, seen from that moment: `now`, a time, or `never`. */
  function freeAt(at, budgets, options = {}) {
    const { verdict, untilMs } = verdictAt(time(at), [pool({ budgets, ...options }), empty("a")]);
    return { remove: "now", keep: "never", wait: untilMs && new Date(untilMs).toISOString().slice(0, 16) }[verdict];
  }

  test.each([
    ["2027-01-05T08:59:59.999Z", "now"],
    ["2027-01-05T09:00:00.000Z", "2027-01-05T17:00"],
    ["2027-01-05T16:59:59.999Z", "2027-01-05T17:00"],
    ["2027-01-05T17:00:00.000Z", "now"],
    ["2027-01-09T12:00:00.000Z", "now"],
  ])("over working hours, at %s: %s", (at, expected) => {
    expect(freeAt(at, [frozen("0 9 * * mon-fri", "8h")])).toBe(expected);
  });

  test("reaches over midnight, and takes macros", () => {
    expect(freeAt("2027-01-05T01:00:00Z", [frozen("0 22 * * *", "6h")])).toBe("2027-01-05T04:00");
    expect(freeAt("2027-01-05T00:05:00Z", [frozen("@daily", "10m")])).toBe("2027-01-05T00:10");
  });

  test("ends with the last of its windows that overlap or touch", () => {
    expect(freeAt("2027-01-05T09:10:00Z", [frozen("0 9,10,11 * * *", "90m")])).toBe("2027-01-05T12:30");
    expect(freeAt("2027-01-05T09:10:00Z", [frozen("0 0 * * mon-fri", "24h")])).toBe("2027-01-09T00:00");
    expect(freeAt("2027-01-05T09:10:00Z", [frozen("@hourly", "1h")])).toBe("never");
  });

  test("of two that are active, the one that ends last is named", () => {
    const budgets = [frozen("0 9 * * *", "1h"), frozen("0 8 * * *", "5h")];
    expect(freeAt("2027-01-05T09:10:00Z", budgets)).toBe("2027-01-05T13:00");
    expect(freeAt("2027-01-05T09:10:00Z", [...budgets, { nodes: "0" }])).toBe("never");
  });

  test.each([
    ["in winter", "2027-01-05T08:00:00Z", "2027-01-05T16:00"],
    ["before it in winter", "2027-03-27T07:30:00Z", "now"],
    ["on the day the clocks go forward", "2027-03-28T07:00:00Z", "2027-03-28T15:00"],
    ["on the day they go back", "2027-10-31T07:30:00Z", "now"],
    ["later on that day", "2027-10-31T08:00:00Z", "2027-10-31T16:00"],
  ])("follows Berlin's nine o'clock %s", (_, at, expected) => {
    expect(freeAt(at, [frozen("0 9 * * *", "8h")], inZone("Europe/Berlin"))).toBe(expected);
  });

  test("lasts its duration in elapsed time when the clocks change within it", () => {
    expect(freeAt("2027-03-28T02:00:00Z", [frozen("0 22 * * *", "8h")], inZone("Europe/Berlin"))).toBe(
      "2027-03-28T05:00",
    );
  });

  test("lets the node go at the moment it ends, with nothing else to wake the loop", async () => {
    const story = new Story([pool({ budgets: [frozen("0 9 * * *", "2h")] }), empty("a")]);
    await story.run(3 * HOUR, { until: "Disrupt" });
    expect(story.nowMs).toBe(NINE + 2 * HOUR);
  });

  test("that cannot be parsed holds every node, and its field is named", () => {
    expect(verdictAt(NINE, [pool({ budgets: [frozen("at nine", "1h")] }), empty("a")])).toMatchObject({
      verdict: "keep",
      reason: { problem: { field: "spec.disruption.budgets[0].schedule" } },
    });
  });
});
