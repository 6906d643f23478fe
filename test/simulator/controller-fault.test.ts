import { expect, test, vi } from "vitest";
import { simulate } from "../../simulator/simulate.ts";
import { pool, scenarioOf } from "./support.ts";

vi.mock("../../deciders/decide.ts", () => ({
  decide() {
    throw new Error("a bug");
  },
}));

test("a decider that throws fails the run, though the controller carries on", async () => {
  const { violation } = await simulate({ scenario: scenarioOf({ duration: "1m" }, pool()), seed: 1 });
  expect(violation).toMatchObject({ invariant: "controller", message: expect.stringContaining("a bug") });
});
