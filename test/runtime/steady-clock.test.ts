import { expect, test } from "vitest";
import { ServerClock } from "../../clients/server-clock.ts";
import { SteadyClock } from "../../runtime/steady-clock.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";

const START_MS = Date.UTC(2027, 0, 4, 9);
const YEAR = 365 * DAY;

/** `off` says how wrong each clock is. `run` gives how wrong Kerf's time is after that long. */
function clocks(off, loggedAtMs = undefined) {
  let passedMs = 0;
  const disputes = [];
  const host = { nowMs: () => START_MS + passedMs + off.host, monotonicMs: () => passedMs };
  const serverMs = () => (off.server === undefined ? undefined : START_MS + passedMs + off.server);
  const clock = new SteadyClock(host, (skews) => disputes.push(skews), serverMs);
  clock.review(loggedAtMs);
  const run = (ms) => {
    for (const endMs = passedMs + ms; passedMs < endMs; passedMs += 10 * SECOND) clock.review(loggedAtMs);
    return clock.nowMs() - START_MS - passedMs;
  };
  return { run, disputes, step: (changes) => Object.assign(off, changes) };
}

test.each([-YEAR, -20 * SECOND, 20 * SECOND, YEAR])(
  "a step of the host's clock by %d is told once, and never followed",
  (host) => {
    for (const server of [0, undefined]) {
      const { run, step, disputes } = clocks({ host: 0, server: 0 });
      step({ host, server });
      expect(run(DAY)).toBe(0);
      expect(disputes).toEqual([{ host, reference: server }]);
    }
  },
);

test.each([
  ["the host is ahead", { host: YEAR, server: 0 }, START_MS - MINUTE],
  ["the host is behind", { host: -YEAR, server: 0 }, START_MS - MINUTE],
  ["the host is behind, and the log empty", { host: -YEAR, server: 0 }, undefined],
  ["the host and the log are ahead", { host: YEAR, server: 0 }, START_MS + YEAR],
  ["the log is ahead", { host: 0, server: 0 }, START_MS + YEAR],
  ["the API server is ahead", { host: 0, server: YEAR }, START_MS - MINUTE],
])("starts at the true time where %s", (_, off, loggedAtMs) => {
  expect(clocks(off, loggedAtMs).run(DAY)).toBe(0);
});

test("follows both clocks forward only once they have stayed there for an hour", () => {
  const { run, step } = clocks({ host: 0, server: 0 });
  for (let round = 0; round < 3; round++) {
    step({ host: YEAR, server: YEAR });
    expect(run(HOUR - MINUTE)).toBe(0);
    step({ host: 0, server: 0 });
    expect(run(MINUTE)).toBe(0);
  }
  step({ host: YEAR, server: YEAR });
  expect(run(HOUR + MINUTE)).toBe(YEAR);
});

test("never stays ahead of the API server, whose new objects would look old, and returns with it", () => {
  const { run, step } = clocks({ host: 0, server: 0 });
  step({ server: -HOUR });
  expect(run(20 * SECOND)).toBe(0);
  expect(run(MINUTE)).toBe(-HOUR);
  step({ server: 0 });
  expect(run(MINUTE)).toBe(0);
});

test("a server's time comes from its prompt answers, and is unknown a minute after the last", () => {
  let passedMs = 0;
  const clock = new ServerClock(() => passedMs);
  clock.asking()("nonsense");
  expect(clock.nowMs()).toBeUndefined();
  clock.asking()(new Date(START_MS).toUTCString());
  const slow = clock.asking();
  passedMs = 20 * SECOND;
  slow(new Date(START_MS).toUTCString());
  expect(clock.nowMs()).toBe(START_MS + 20.5 * SECOND);
  passedMs = 61 * SECOND;
  expect(clock.nowMs()).toBeUndefined();
});
