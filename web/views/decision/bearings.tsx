import type { NodeMark } from "../../../schemas/api/cluster.ts";
import type { DecisionView } from "../../../schemas/api/explanations.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLinks } from "../../components/moments.tsx";
import { List } from "../../components/table.tsx";
import { MARKS } from "../cluster/tiles.ts";

const EFFECTS: Record<NodeMark, string> = {
  surging: "Pods went on serving while their successors started.",
  ahead: "Demand kept rising, so there is room for the pods that were expected next.",
  steered: "A soft taint had kept new pods off, so that less had to move.",
  shedding: "Deletion costs had told scale-downs to take the pods here first.",
  buffer: "A CapacityBuffer’s room was counted as if pods held it.",
  committed: "A commitment pays for some of it, used or not, so the bill changes by less than the list price.",
  reserved: "A capacity reservation is paid for, used or not, so the bill changes by less than the list price.",
};

/** The map's marks, told of a decision that may be long past. */
export const lookOfMark = (mark: NodeMark) => ({
  ...MARKS[mark],
  ...(mark === "surging" && { label: "Surged" }),
  ...(mark === "buffer" && { label: "Buffer" }),
});

export function Bearings({ bearings }: Pick<DecisionView, "bearings">) {
  if (bearings.length === 0) return null;
  return (
    <Card title="What bore on it" flush>
      <List rows={bearings}>
        {({ mark, nodes }) => (
          <li key={mark} className="tight">
            <div className="row">
              <Badge {...lookOfMark(mark)} />
              <span className="muted">{EFFECTS[mark]}</span>
            </div>
            <NodeLinks names={nodes} />
          </li>
        )}
      </List>
    </Card>
  );
}
