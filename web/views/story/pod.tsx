import { Link } from "react-router";
import type { PodAccount } from "../../../schemas/accounts.ts";
import { usePaths } from "../../address.ts";
import { Card } from "../../components/card.tsx";
import { Facts } from "../../components/figures.tsx";
import { NodeLink } from "../../components/moments.tsx";
import { dollars, monthly } from "../../format.ts";
import { WorkloadLink } from "./links.tsx";

export function PodFacts({
  pod: { node, nodePool, workloads, costPerHour },
  gone,
}: {
  pod: PodAccount;
  gone: boolean;
}) {
  const paths = usePaths();
  return (
    <Card title="Pod">
      <Facts
        facts={[
          [gone ? "Last node" : "Node", node === undefined ? "None" : <NodeLink name={node} />],
          ["NodePool", nodePool && <Link to={paths.pool(nodePool)}>{nodePool}</Link>],
          ...workloads.map((workload) => [workload.kind, <WorkloadLink workload={workload} />] as const),
          ["Cost", costPerHour !== undefined && `${dollars(costPerHour)} an hour, ${monthly(costPerHour)} a month`],
        ]}
      />
    </Card>
  );
}
