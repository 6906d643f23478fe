import { expect, test } from "vitest";
import { editableFor } from "../../analysis/explain/editable.ts";
import { remediesFor } from "../../analysis/explain/remedies.ts";
import { formatSaving } from "../../analysis/money.ts";
import { condensed } from "../../analysis/timeline.ts";
import { emptyState } from "../../projections/state.ts";

test.each([
  [{ kind: "NoCheaperOption", cause: "MinSaving" }, "kerf.dev/min-saving"],
  [{ kind: "PodsDoNotFit", pod: "a/b" }, "what pod a/b asks for"],
  [{ kind: "PodDisruptionBudget", pod: "a/b", pdbs: ["a/p"], blocks: {} }, "Loosen PodDisruptionBudget a/p"],
  [{ kind: "PodStays", pod: "a/b" }, "tolerations in pod a/b"],
  [{ kind: "AwaitingReplacement", claims: ["new"] }, "explain new"],
  [{ kind: "Queued", pool: "web" }, "budgets in NodePool web"],
  [{ kind: "BackOff", pool: "web" }, "EndPlan"],
])("says what would change %j, and that an expired node is overdue", (reason, remedy) => {
  expect(remediesFor({ verdict: "keep", reason, due: { kind: "Expired" } }, editableFor(emptyState()))).toEqual([
    expect.stringContaining(remedy),
    expect.stringContaining("overdue"),
  ]);
});

test("calls a negative saving a cost", () => {
  expect(formatSaving(-0.1)).toBe("adds $0.10 an hour ($73 a month)");
});

test("condenses a day of events without losing count of any", () => {
  const events = Array.from({ length: 8640 }, (_, at) => ({
    seconds: at * 10,
    kind: "eviction",
    message: "Evicted a/b from n",
  }));
  const lines = condensed(events);
  expect(lines.length).toBeLessThanOrEqual(60);
  expect(lines.reduce((sum, { message }) => sum + Number(/\d+/.exec(message)), 0)).toBe(8640);
});
