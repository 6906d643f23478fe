import fc from "fast-check";
import { expect, test } from "vitest";
import { isSchedule, isTimeZone, nextFiring } from "../../schemas/values/schedule.ts";
import { DAY, MINUTE } from "../../schemas/values/time.ts";

const next = (schedule, after, zone = "UTC") => {
  const ms = nextFiring(schedule, zone, Date.parse(after));
  return ms === undefined ? undefined : new Date(ms).toISOString().slice(0, 16);
};

// 2027-01-04 is a Monday.
test.each([
  ["0 9 * * *", "2027-01-05T09:00"],
  ["@hourly", "2027-01-04T10:00"],
  ["@midnight", "2027-01-05T00:00"],
  ["@weekly", "2027-01-10T00:00"],
  ["@annually", "2028-01-01T00:00"],
  ["5/15 * * * *", "2027-01-04T09:05"],
  ["*/90 * * * *", "2027-01-04T10:00"],
  ["0 0 ? * Sat", "2027-01-09T00:00"],
  ["0 8 * feb mon-FRI", "2027-02-01T08:00"],
  ["0 0 * * wed/2", "2027-01-06T00:00"],
  ["0 0 * * sun-tue", "2027-01-05T00:00"],
  ["0 0 20 * 3", "2027-01-06T00:00"],
  ["0 0 */1 * 3", "2027-01-06T00:00"],
  ["0 0 */2 * 3", "2027-01-05T00:00"],
  ["0 0 29 2 *", "2028-02-29T00:00"],
  ["0 0 31 2 *", undefined],
])("%s next fires at %s", (schedule, expected) => {
  expect(isSchedule(schedule)).toBe(true);
  expect(next(schedule, "2027-01-04T09:00:00Z")).toBe(expected);
});

test.each([
  ...["", "* * * *", "0 0 0 * * *", "@every 1h", "@reboot", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *"],
  ...["* * * * 7", "* * L * *", "* * 15W * *", "* * * * 5L", "* * * * 1#2", "* * * * fri-sun", "* 17-9 * * *"],
  ...["*/0 * * * *", "1-2-3 * * * *", "* * * * monday", "mon * * * *", "* * * * constructor"],
])("%j is no schedule", (schedule) => expect(isSchedule(schedule)).toBe(false));

test("a schedule follows its zone's summer time", () => {
  expect(next("0 9 * * *", "2027-03-27T00:00:00Z", "Europe/Berlin")).toBe("2027-03-27T08:00");
  expect(next("0 9 * * *", "2027-03-28T00:00:00Z", "Europe/Berlin")).toBe("2027-03-28T07:00");
  expect([isTimeZone("Europe/Berlin"), isTimeZone("Mars/Olympus")]).toEqual([true, false]);
});

/** A field's text, with what it means. */
function field(min, max) {
  const value = fc.integer({ min, max });
  const step = fc.integer({ min: 1, max: max + 5 });
  const stepping = (text, from, to, by) => ({ text, has: (n) => n >= from && n <= to && (n - from) % by === 0 });
  const term = fc.oneof(
    fc.constantFrom("*", "?").map((text) => ({ text, star: true, has: () => true })),
    step.map((by) => ({ ...stepping(`*/${by}`, min, max, by), star: by === 1 })),
    value.map((n) => stepping(`${n}`, n, n, 1)),
    fc.tuple(value, step).map(([n, by]) => stepping(`${n}/${by}`, n, max, by)),
    fc.tuple(value, value, step).map(([a, b, by]) => {
      const [from, to] = [Math.min(a, b), Math.max(a, b)];
      return stepping(`${from}-${to}/${by}`, from, to, by);
    }),
  );
  return fc.array(term, { minLength: 1, maxLength: 2 }).map((terms) => ({
    text: terms.map(({ text }) => text).join(","),
    star: terms.some(({ star }) => star),
    has: (n) => terms.some(({ has }) => has(n)),
  }));
}

function searchFiring([minute, hour, day, month, weekday], afterMs) {
  for (let dayMs = afterMs - (afterMs % DAY); dayMs < afterMs + 9 * 366 * DAY; dayMs += DAY) {
    const date = new Date(dayMs);
    const hits = [day.has(date.getUTCDate()), weekday.has(date.getUTCDay())];
    const isDay = day.star || weekday.star ? hits.every(Boolean) : hits.some(Boolean);
    if (!isDay || !month.has(date.getUTCMonth() + 1)) continue;
    for (let m = 0; m < 24 * 60; m++)
      if (hour.has(Math.floor(m / 60)) && minute.has(m % 60) && dayMs + m * MINUTE > afterMs) return dayMs + m * MINUTE;
  }
  return undefined;
}

test("the next firing is the one that a search of the calendar finds", () => {
  const fields = fc.tuple(field(0, 59), field(0, 23), field(1, 31), field(1, 12), field(0, 6));
  const times = fc.integer({ min: 0, max: 730 * 86_400 }).map((seconds) => Date.UTC(2027, 0) + seconds * 1000);
  fc.assert(
    fc.property(fields, times, (parts, afterMs) => {
      const schedule = parts.map(({ text }) => text).join(" ");
      expect(isSchedule(schedule), schedule).toBe(true);
      expect(nextFiring(schedule, "UTC", afterMs), schedule).toBe(searchFiring(parts, afterMs));
    }),
    { seed: 1, numRuns: 500 },
  );
});
