import { expect, test } from "vitest";
import { checkSeed } from "../../analysis/sweep.ts";

test.each([1, 2, 3, 4])("chaos under all faults breaks nothing with seed %i", { timeout: 300_000 }, async (seed) => {
  expect(await checkSeed(seed)).toBeUndefined();
});
