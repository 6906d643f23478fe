import { Fragment } from "react";
import { Link } from "react-router";
import type { ClusterView, DisruptionMark, Series } from "../../../schemas/api/cluster.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLinks, When } from "../../components/moments.tsx";
import { Placeholder, StillReading } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { dollars, plural, span, words } from "../../format.ts";
import { DECISION_STATUSES, EXTERNAL_END, lookOfDisruption } from "../../looks.ts";
import { lookOfMark } from "../decision/bearings.tsx";
import { useHistory } from "./history.tsx";

function UnderWay({ view: { running, at } }: { view: ClusterView }) {
  const paths = usePaths();
  return (
    <Card title="Under way" flush>
      <Table
        label="Disruptions under way"
        rows={running}
        first={5}
        keyOf={({ commandId }) => commandId}
        columns={[
          { name: "Decision", cell: ({ commandId }) => <Link to={paths.decision(commandId)}>{commandId}</Link> },
          { name: "Reason", cell: ({ reason }) => <Badge {...lookOfDisruption(reason)} /> },
          { name: "Nodes", cell: ({ nodes }) => <NodeLinks names={nodes} /> },
          { name: "Step", cell: ({ step }) => words(step) },
          { name: "For", kind: "figure", cell: ({ since }) => span(Date.parse(at) - Date.parse(since)) },
        ]}
      />
    </Card>
  );
}

function titleOf({ nodes, launches, external }: DisruptionMark): string {
  if (external) return `${plural(nodes, "node")} lost`;
  if (nodes === 0) return `Launch ${plural(launches, "node")}`;
  return launches > 0 ? `${plural(nodes, "node")} into ${launches} new` : `Remove ${plural(nodes, "node")}`;
}

function Headline({ decision }: { decision: DisruptionMark }) {
  const paths = usePaths();
  const { commandId, summary, advice, external, marks } = decision;
  const looks = [...(advice && !external ? [DECISION_STATUSES.advice] : []), ...marks.map(lookOfMark)];
  return (
    <p className="clip muted" title={[...looks.map(({ label }) => label), summary].join(" · ")}>
      <Link to={paths.decision(commandId)}>{titleOf(decision)}</Link>{" "}
      {looks.map((look) => (
        <Fragment key={look.label}>
          <Badge {...look} />{" "}
        </Fragment>
      ))}
      · {summary}
    </p>
  );
}

function Made({ series: { disruptions, purchases, partial }, view }: { series: Series; view: ClusterView }) {
  const made = [...disruptions, ...purchases]
    .filter(({ at }) => Date.parse(at) <= Date.parse(view.at))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return (
    <Card
      title="Decisions"
      note={partial && made.length > 0 ? "Newest first. Still reading older ones" : "Newest first"}
      flush
    >
      {made.length > 0 ? (
        <Table
          label="Decisions"
          rows={made.toReversed()}
          first={6}
          keyOf={({ commandId }) => commandId}
          columns={[
            { name: "Time", width: "1%", cell: ({ at }) => <When at={at} near={view.at} /> },
            {
              name: "Reason",
              width: "1%",
              cell: ({ reason, external }) => <Badge {...(external ? EXTERNAL_END : lookOfDisruption(reason))} />,
            },
            { name: "Decision", kind: "rest", cell: (decision) => <Headline decision={decision} /> },
            { name: "Saves an hour", kind: "figure", cell: ({ savingPerHour }) => dollars(savingPerHour) },
          ]}
        />
      ) : partial ? (
        <StillReading alone />
      ) : (
        <Placeholder title="No disruption up to this moment">Choose a longer range above, or a later time.</Placeholder>
      )}
    </Card>
  );
}

export function Decisions({ view }: { view: ClusterView }) {
  const series = useHistory(view).data;
  return (
    <>
      {view.running.length > 0 && <UnderWay view={view} />}
      {series && <Made series={series} view={view} />}
    </>
  );
}
