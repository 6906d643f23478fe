import { CircleCheck, FileText, Lock, Wrench } from "lucide-react";
import type { WorkloadAccount } from "../../../schemas/accounts.ts";
import type { Story } from "../../../schemas/api/explanations.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { CostStat, Stat, Stats } from "../../components/figures.tsx";
import { NodeLink, NodeLinks } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List, Table } from "../../components/table.tsx";
import { count, dollars, monthly, plural, UNKNOWN } from "../../format.ts";
import { Episodes } from "./episodes.tsx";
import { Influences } from "./influences.tsx";
import { PodLink } from "./links.tsx";
import { Nodes } from "./nodes.tsx";

function Figures({ workload }: { workload: WorkloadAccount }) {
  const { podCount, pendingPodCount, replicas, costPerHour, unpricedPodCount, holds, since, movedPodCount } = workload;
  const held = new Set(holds.flatMap(({ nodes }) => nodes)).size;
  const wanted = replicas === undefined ? undefined : `${count(replicas)} wanted`;
  return (
    <Stats>
      <Stat
        label="Pods"
        value={count(podCount)}
        note={pendingPodCount > 0 ? `${count(pendingPodCount)} pending` : wanted}
      />
      <CostStat perHour={costPerHour} unpriced={unpricedPodCount} noun="pod" />
      <Stat label="Nodes held" value={count(held)} tone={held > 0 ? "warn" : undefined} />
      <Stat label="Pods moved" value={since === undefined && movedPodCount === 0 ? UNKNOWN : count(movedPodCount)} />
      <Stat label="Pods that waited" value={count(workload.waitedPodCount)} />
    </Stats>
  );
}

function Holds({ holds }: Pick<WorkloadAccount, "holds">) {
  if (holds.length === 0) return null;
  return (
    <Card title="Nodes that it holds" flush>
      <List rows={holds}>
        {({ by, message, remedies, nodes, nodesPerHour }) => (
          <li key={by} className="tight">
            <div className="spread">
              <h3>
                <Lock aria-hidden /> {by}
              </h3>
              <span className="muted">
                {plural(nodes.length, "node")}, {monthly(nodesPerHour)} a month
              </span>
            </div>
            <p className="muted">{message}</p>
            {remedies.map((remedy) => (
              <p key={remedy} className="remedy">
                <Wrench role="img" aria-label="Remedy" />
                {remedy}
              </p>
            ))}
            <NodeLinks names={nodes} />
          </li>
        )}
      </List>
    </Card>
  );
}

function Pods({ workload: { pods, podCount } }: { workload: WorkloadAccount }) {
  if (pods.length === 0) return null;
  return (
    <Card
      title="Pods"
      note={podCount > pods.length ? `${pods.length} of ${count(podCount)}` : count(pods.length)}
      flush
    >
      <div className="unbroken">
        <Table
          label="Pods"
          rows={pods}
          keyOf={({ name }) => name}
          columns={[
            { name: "Name", cell: ({ name }) => <PodLink name={name} /> },
            {
              name: "Status",
              cell: ({ status }) => <Badge tone={status === "Pending" ? "warn" : "plain"} label={status} />,
            },
            {
              name: "Node",
              cell: ({ node, message }) => (node === undefined ? <p>{message}</p> : <NodeLink name={node} />),
            },
            { name: "An hour", kind: "figure", cell: ({ costPerHour }) => dollars(costPerHour) },
          ]}
        />
      </div>
    </Card>
  );
}

export function Workload({
  story: { at, message, evidence, influences },
  workload,
}: {
  story: Story;
  workload: WorkloadAccount;
}) {
  return (
    <>
      <Figures workload={workload} />
      <div className="halves top">
        <div className="stack">
          <Card title="Summary">
            <p className="lead">{message}</p>
            <p className="muted">{evidence.join(" ")}</p>
          </Card>
          <Holds holds={workload.holds} />
          <Influences influences={influences} />
          <Pods workload={workload} />
          <Nodes nodes={workload.nodes} cost="Its share" />
        </div>
        <div className="stack">
          <Episodes title="Moves" episodes={workload.moves} at={at}>
            {workload.since === undefined ? (
              <Placeholder icon={FileText} title="A dump has no history">
                Record one with <code>kerf run</code>.
              </Placeholder>
            ) : (
              <Placeholder tone="good" icon={CircleCheck} title="No pod was moved">
                A rollout or a scale-down is no move.
              </Placeholder>
            )}
          </Episodes>
          <Episodes title="Waits" episodes={workload.waits} at={at} />
          <Episodes title="Ended, and not moved" episodes={workload.endings} at={at} />
        </div>
      </div>
    </>
  );
}
