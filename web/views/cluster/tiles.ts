import { ArrowDownToLine, BadgePercent, CopyPlus, Layers, Signpost, Ticket, TrendingUp } from "lucide-react";
import type { NodeMark, NodeTile } from "../../../schemas/api/cluster.ts";
import type { Look } from "../../components/badge.tsx";
import { plural, words } from "../../format.ts";
import { standingOf, STANDINGS } from "../../looks.ts";

export const MARKS = {
  surging: { icon: CopyPlus, label: "Surging" },
  ahead: { icon: TrendingUp, label: "Bought ahead" },
  steered: { icon: Signpost, label: "Pods steered away" },
  shedding: { icon: ArrowDownToLine, label: "First to scale down" },
  buffer: { icon: Layers, label: "Holds a buffer" },
  committed: { icon: BadgePercent, label: "Under a commitment" },
  reserved: { icon: Ticket, label: "Reserved" },
} as const satisfies Record<NodeMark, Omit<Look, "tone">>;

/** Its standing and its marks, by which the map's key counts and picks nodes. */
export const groupsOf = (node: NodeTile): string[] => [standingOf(node), ...(node.marks ?? [])];

/** What a node's card and its caption say of it, apart from figures. */
function wordsOn(node: NodeTile): string[] {
  const { name, instanceType = "type unknown", spot, reason, heldBy, marks = [] } = node;
  return [
    name,
    `${STANDINGS[standingOf(node)].label}: ${words(reason)}`,
    ...(heldBy === undefined ? [] : [heldBy]),
    ...marks.map((mark) => MARKS[mark].label),
    `${instanceType}${spot ? " spot" : ""}`,
  ];
}

export const describeNode = (node: NodeTile): string =>
  [...wordsOn(node), `CPU ${node.cpu}%`, `memory ${node.memory}%`, plural(node.pods, "pod")].join(" · ");

/** What the filter looks through. The command line spells a reason as one word. */
export const textsOf = (node: NodeTile): string[] => [...wordsOn(node), node.reason];
