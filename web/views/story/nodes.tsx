import type { AccountedNode } from "../../../schemas/accounts.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLink } from "../../components/moments.tsx";
import { Table } from "../../components/table.tsx";
import { count, dollars, words } from "../../format.ts";
import { standingOf, STANDINGS } from "../../looks.ts";

export const typeOf = ({
  instanceType = "",
  capacityType = "on-demand",
}: Pick<AccountedNode, "instanceType" | "capacityType">) =>
  capacityType === "on-demand" ? instanceType : `${instanceType} ${capacityType}`;

/** Those of a pool, or of a workload. `cost` says whose cost they come with. */
export function Nodes({ nodes, cost }: { nodes: readonly AccountedNode[]; cost: string }) {
  if (nodes.length === 0) return null;
  return (
    <Card title="Nodes" note={count(nodes.length)} flush>
      <div className="unbroken">
        <Table
          label="Nodes"
          rows={nodes}
          keyOf={({ name }) => name}
          columns={[
            { name: "Name", cell: ({ name }) => <NodeLink name={name} /> },
            { name: "Type", cell: typeOf },
            { name: "Zone", cell: ({ zone }) => zone },
            { name: "Pods", kind: "figure", cell: ({ pods }) => count(pods) },
            { name: cost, kind: "figure", cell: ({ costPerHour }) => dollars(costPerHour) },
            {
              name: "Verdict",
              cell: (node) => node.reason && <Badge {...STANDINGS[standingOf(node)]} label={words(node.reason)} />,
            },
          ]}
        />
      </div>
    </Card>
  );
}
