import { expect, test } from "vitest";
import { isNotedTime, NOTED_TABLES } from "../../projections/clock-step.ts";
import { fold } from "../../projections/fold.ts";
import { emptyState } from "../../projections/state.ts";
import { ROWS } from "../../schemas/keyframe.ts";
import { TimeMs } from "../../schemas/values/scalars.ts";
import { DAY, HOUR, MINUTE } from "../../schemas/values/time.ts";

const NOW_MS = Date.UTC(2027, 0, 4, 9);

function stepped(fromMs, toMs) {
  const state = { ...emptyState(), nowMs: fromMs };
  state.removals.set("i-1", { startedAtMs: NOW_MS - HOUR, stepAtMs: fromMs - MINUTE });
  state.soldOut.set("spot", { untilMs: fromMs + 3 * MINUTE });
  state.interruptions.set("i-2", { endsAtMs: NOW_MS + DAY });
  state.nodes.set("a", { name: "a", providerId: "aws:///us-east-1a/i-0a" });
  state.claims.set("a", { providerId: "aws:///us-east-1a/i-0a", createdAtMs: NOW_MS - DAY, expireAfter: 23 * HOUR });
  state.budgetWaits.set("a", { waitedMs: fromMs - NOW_MS + HOUR });
  fold(state, { type: "ClockStepped", data: { byMs: toMs - fromMs }, cluster: "prod", seq: 9, atMs: toMs });
  expect(state.interruptions.get("i-2").endsAtMs).toBe(NOW_MS + DAY);
  expect(state.claims.get("a").createdAtMs).toBe(NOW_MS - DAY);
  return { ...state.removals.get("i-1"), ...state.soldOut.get("spot"), ...state.budgetWaits.get("a") };
}

test("a step back keeps the past, and what a deadline had left", () => {
  expect(stepped(NOW_MS + 400 * DAY, NOW_MS)).toEqual({
    startedAtMs: NOW_MS - HOUR,
    stepAtMs: NOW_MS,
    untilMs: NOW_MS + 3 * MINUTE,
    waitedMs: HOUR,
  });
});

test("a step forward makes nothing older, and brings no deadline nearer", () => {
  const toMs = NOW_MS + 400 * DAY;
  expect(stepped(NOW_MS, toMs)).toMatchObject({
    startedAtMs: toMs - HOUR,
    stepAtMs: toMs - MINUTE,
    untilMs: toMs + 3 * MINUTE,
  });
});

/** Each numeric field at any depth, and whether it is a time. */
function numbersIn({ def }, field = "") {
  const { shape = {}, options = [], innerType, element, valueType } = def;
  return [
    ...Object.entries(shape).map(([name, inner]) => [inner, name]),
    ...[...options, innerType, element, valueType].filter(Boolean).map((inner) => [inner, field]),
  ].flatMap(([inner, name]) => (inner.def.type === "number" ? [[name, inner === TimeMs]] : numbersIn(inner, name)));
}

test("every time that Kerf notes has a name by which a step finds it, and nothing else has", () => {
  const numbers = NOTED_TABLES.flatMap((table) => numbersIn(ROWS[table]));
  const odd = numbers.filter(([field, isTime]) => isTime !== isNotedTime(field)).map(([field]) => field);
  expect([...new Set(odd)]).toEqual(["endsAtMs"]);
});
