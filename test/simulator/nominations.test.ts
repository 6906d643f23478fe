import { expect, test } from "vitest";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { loadScenario, simulate } from "../../simulator/simulate.ts";

test("a plan's new nodes are not each told that all of its pods will land there", { timeout: 120_000 }, async () => {
  const scenario = await loadScenario("spike");
  const reasons = [];
  await simulate({
    scenario,
    seed: 1,
    onRecord: ({ type, data }) =>
      type === "Decision" && reasons.push(...data.verdicts.map((each) => each.verdict.reason)),
  });
  const ofAllPods = reasons.filter(({ kind, pods }) => kind === "Nominated" && pods.count === 132);
  expect(ofAllPods.length).toBeGreaterThan(1);
  for (const reason of ofAllPods)
    expect(describeReason(reason, 0)).toMatch(/^It is kept for its plan, which has yet to move .* and 129 more\.$/);
});
