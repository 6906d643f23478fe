import { Pencil } from "lucide-react";
import { Link } from "react-router";
import type { PoolAccount } from "../../../schemas/accounts.ts";
import { usePaths } from "../../address.ts";
import { useSettings } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { CostStat, Stat, Stats } from "../../components/figures.tsx";
import { NodeLink, When } from "../../components/moments.tsx";
import { Loaded } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { count, dollars } from "../../format.ts";
import { INFLUENCES } from "./influences.tsx";
import { typeOf } from "./nodes.tsx";

export function PoolStats({ pool: { costPerHour, unpricedNodeCount, nodes, launchCount } }: { pool: PoolAccount }) {
  return (
    <Stats>
      <CostStat perHour={costPerHour} unpriced={unpricedNodeCount} />
      <Stat label="Nodes" value={count(nodes.length)} />
      <Stat label="Pods" value={count(nodes.reduce((sum, { pods }) => sum + pods, 0))} note="Without DaemonSets’" />
      <Stat label="Launches" value={count(launchCount)} note="As far back as is known" />
    </Stats>
  );
}

export function Launches({ pool: { launches, launchCount }, at }: { pool: PoolAccount; at: string }) {
  const paths = usePaths();
  if (launches.length === 0) return null;
  const note =
    launchCount > launches.length ? `The newest ${launches.length} of ${count(launchCount)}` : "Newest first";
  return (
    <Card title="Launches" note={note} flush>
      <div className="unbroken">
        <Table
          label="Launches"
          rows={launches.toReversed()}
          keyOf={({ nodeClaim }) => nodeClaim}
          columns={[
            { name: "Time", cell: (launch) => <When at={launch.at} near={at} /> },
            { name: "NodeClaim", cell: ({ nodeClaim }) => <NodeLink name={nodeClaim} /> },
            { name: "Type", cell: typeOf },
            { name: "An hour", kind: "figure", cell: ({ pricePerHour }) => dollars(pricePerHour) },
            { name: "Now", cell: ({ status }) => status },
            {
              name: "Why",
              cell: ({ why, boughtAhead, commandId }) => (
                <p>
                  {why} {boughtAhead && <Badge {...INFLUENCES["buy-ahead"]} label="Bought ahead" />}{" "}
                  {commandId && <Link to={paths.decision(commandId)}>Decision</Link>}
                </p>
              ),
            },
          ]}
        />
      </div>
    </Card>
  );
}

export function PoolYaml({ name }: { name: string }) {
  const edit = (
    <Link className="button" to={usePaths().whatIf({ pool: name })}>
      <Pencil aria-hidden /> Edit in a what-if
    </Link>
  );
  return (
    <Card title="YAML" note="As Kerf reads it" tools={edit}>
      <Loaded query={useSettings()} what="the pool">
        {({ pools }) => (
          <pre className="raw" tabIndex={0} role="group" aria-label="The pool as YAML">
            {pools.find((pool) => pool.name === name)?.yaml ?? "Kerf cannot read this pool."}
          </pre>
        )}
      </Loaded>
    </Card>
  );
}
