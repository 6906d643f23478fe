import { expect, test } from "vitest";
import { Problems } from "../../runtime/problems.ts";

test("logs each cause once in an outage, and again in the next", () => {
  const causes = [];
  const problems = new Problems({ error: ({ cause }) => causes.push(cause) });
  for (const broker of ["a", "b", "a", "b", "a"]) problems.note("log", new Error(broker));
  expect([causes, problems.get("log")]).toEqual([["a", "b"], "a"]);
  problems.delete("log");
  problems.note("log", new Error("a"));
  expect(causes).toEqual(["a", "b", "a"]);
});
