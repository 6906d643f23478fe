import { expect, test } from "vitest";
import { BUSY, exampleWith, json, kerf } from "./support.ts";

const underutilized = (annotations = {}) =>
  exampleWith((items) => {
    const pool = items.find(({ kind }) => kind === "NodePool");
    pool.metadata.annotations = annotations;
    Object.assign(pool.spec.disruption, {
      consolidationPolicy: "WhenEmptyOrUnderutilized",
      budgets: [{ nodes: "100%" }],
    });
  });

test("shows a plan, and its evidence on each of its nodes", async () => {
  const dump = underutilized();
  const { plan } = (await json("plan", dump)).commands.find((command) => command.plan);
  expect(plan.remove).toContain(BUSY);
  expect((await kerf(["plan", dump])).stdout).toMatch(/A plan \(Underutilized\) to repack .* In all it saves \$/);
  const evidence = (await json("explain", BUSY, dump)).plan;
  expect(evidence).toMatchObject({
    status: "proposed",
    predictedSavingPerHour: plan.savingPerHour,
    moves: { length: plan.evictions },
  });
  const { stdout } = await kerf(["explain", BUSY, dump]);
  for (const { pod, from, to } of evidence.moves)
    if (from === BUSY) expect(stdout).toMatch(new RegExp(`${pod} +${from} +${to}`));
});

test("an occupied node's clock promises a search, and not a removal", async () => {
  const { reason, notes, remedies } = await json("explain", BUSY, underutilized(), "--at", "-3h");
  expect(reason).toBe("ConsolidateAfter");
  expect(notes.join()).toContain("looks for a cheaper place");
  expect(remedies[0]).toBe("Lower consolidateAfter in NodePool default.");
});
