import fc from "fast-check";
import { expect, test } from "vitest";
import { Table } from "../../projections/table.ts";

const GROUPS = ["a", "b", undefined];
const step = fc.record({
  verb: fc.constantFrom("set", "set", "delete", "deleteWhere"),
  key: fc.constantFrom(..."klmnop"),
  group: fc.constantFrom(...GROUPS),
});

test("a table reads as a Map does, and hands out new arrays only for what changed", () => {
  const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
    const table = new Table((value) => value.group);
    const model = new Map();
    const listsOf = () => [table.values(), table.in("a"), table.in("b")];
    for (const [index, { verb, key, group }] of steps.entries()) {
      const [before, { version }] = [listsOf(), table];
      const copies = before.map((list) => [...list]);
      if (verb === "set") for (const each of [table, model]) each.set(key, { group, index });
      else if (verb === "delete") for (const each of [table, model]) each.delete(key);
      else {
        table.deleteWhere((value) => value.group === group);
        for (const [held, value] of model) if (value.group === group) model.delete(held);
      }
      const all = [...model.values()];
      const expected = [all, ...["a", "b"].map((name) => all.filter((value) => value.group === name))];
      const unchanged = expected.map((list, at) => JSON.stringify(list) === JSON.stringify(copies[at]));
      expect([listsOf(), table.entries(), before]).toEqual([expected, [...model], copies]);
      expect(listsOf().map((list, at) => list === before[at])).toEqual(unchanged);
      expect(table.version > version).toBe(!unchanged[0]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
