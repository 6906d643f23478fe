import { expect, test } from "vitest";
import { healthNotes, healthView } from "../../analysis/explain/repair.ts";
import { machineView } from "../../analysis/plan.ts";
import { machinesOf } from "../../projections/machines.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { report } from "../support/health.ts";
import { machine, NINE, pool, Story } from "../support/story.ts";

test("a sick node's account has Kerf's own clock, each reason, and what the breaker counts", () => {
  const story = new Story([pool(), machine("a"), machine("b")]);
  for (const [index, reason] of ["Code101", "Code4", "Code101"].entries())
    report(story.at(NINE + index * MINUTE), "a", "AcceleratedHardwareReady", "False", { reason });
  const { state } = story;
  const [sick, well] = machinesOf(state);
  expect(machineView(state, sick).unhealthySince).toBe("2027-01-04T09:00:00Z");
  expect(healthView(state, sick).conditions).toMatchObject([{ repairDue: "2027-01-04T09:10:00Z" }]);
  const notes = healthNotes(state, sick).join("\n");
  expect(notes).toContain("Code101: 2 reports, first seen at 09:00:00 and last at 09:02:00.");
  expect(notes).toContain("1 of 2 nodes in NodePool default is unhealthy, and 2 may be");
  expect([healthView(state, well), healthNotes(state, well)]).toEqual([undefined, []]);
});
