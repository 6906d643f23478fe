/** The terms of waste that the dashboard shares with the command line. It imports no zod, which the dashboard lacks. */
import type { BlockerKind, FreedBy, Waste } from "./waste.ts";

const FREE: readonly string[] = ["Empty", "Unused", "Underutilized", "Leaving", "Unhealthy"] satisfies BlockerKind[];

/** Whether a kind of waste is something that holds nodes, as opposed to nodes that are free to go or are going. */
export const isHolding = (kind: string): boolean => !FREE.includes(kind);

/** The parts of the waste that there are, each with words that follow its amount. */
export function partsOfWaste({ freedBy, managed }: Pick<Waste, "freedBy" | "managed">) {
  const parts: [FreedBy, string][] = [
    ["kerf", managed ? "goes as Kerf gets to it" : "goes by switching to Kerf, with no edit"],
    ["time", "goes once a clock or a drain has ended, with no edit"],
    ["edit", "needs an edit"],
    ["repair", "is on sick nodes: a repair gives capacity back, and saves nothing"],
  ];
  return parts.map(([name, words]) => ({ name, words, ...freedBy[name] })).filter(({ perHour }) => perHour > 0);
}
