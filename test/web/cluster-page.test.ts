import { expect, test } from "vitest";
import { matcherOf } from "../../web/matcher.ts";
import { blockerRows } from "../../web/views/cluster/blocker-rows.ts";
import { textsOf } from "../../web/views/cluster/tiles.ts";

test("blockers have the trial's dollars, and never the underuse", () => {
  const held = (reason, name, ...nodes) => ({ reason, name, nodes, wastePerHour: 9 });
  const priced = (kind, name, node) => ({ kind, name, perMonth: 70, fixes: [], nodes: [{ name: node }] });
  const blockers = [held("DoNotDisrupt", "on a full node", "a"), held("Budget", "zero", "b", "c")];
  const waste = {
    blockers: [priced("Empty", "pool", "d"), priced("Leaving", "pool", "e"), priced("Budget", "zero", "c")],
  };
  const shown = (rows) => rows.map(({ name, nodes, saving }) => [name, nodes.join(), saving?.perMonth]);
  expect(shown(blockerRows(blockers, waste))).toEqual([
    ["zero", "c,b", 70],
    ["on a full node", "a", undefined],
  ]);
  expect(blockerRows(blockers, undefined).filter(({ saving }) => saving)).toEqual([]);
});

test.each([
  ["no cheaper option", true],
  ["NoCheaperOption", true],
  ["shop/cart", true],
  ["bought ahead", true],
  ["kept spot", true],
  ["blocked", false],
])("the map's filter %s finds a node: %s", (filter, isFound) => {
  const node = { name: "a", spot: true, reason: "NoCheaperOption", heldBy: "PDB shop/cart", marks: ["ahead"] };
  expect(matcherOf(filter)(textsOf(node))).toBe(isFound);
});
