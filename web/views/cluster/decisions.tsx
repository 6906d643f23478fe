import { Link } from "react-router";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLinks, When } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { dollars, plural, span, words } from "../../format.ts";
import { DECISION_STATUSES, lookOfDisruption } from "../../looks.ts";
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

export function Decisions({ view }: { view: ClusterView }) {
  const paths = usePaths();
  const made = useHistory(view).data?.disruptions.filter(({ at }) => Date.parse(at) <= Date.parse(view.at));
  return (
    <>
      {view.running.length > 0 && <UnderWay view={view} />}
      {made && (
        <Card title="Decisions" note="Newest first" flush>
          {made.length === 0 ? (
            <Placeholder title="No disruption up to this moment">
              Choose a longer range above, or a later time.
            </Placeholder>
          ) : (
            <Table
              label="Decisions"
              rows={made.toReversed()}
              first={6}
              keyOf={({ commandId }) => commandId}
              columns={[
                { name: "Time", width: "1%", cell: ({ at }) => <When at={at} near={view.at} /> },
                { name: "Reason", width: "1%", cell: ({ reason }) => <Badge {...lookOfDisruption(reason)} /> },
                {
                  name: "Decision",
                  kind: "rest",
                  cell: ({ commandId, nodes, launches, summary, advice }) => (
                    <p className="clip muted" title={summary}>
                      <Link to={paths.decision(commandId)}>
                        {launches > 0
                          ? `${plural(nodes, "node")} into ${launches} new`
                          : `Remove ${plural(nodes, "node")}`}
                      </Link>{" "}
                      {advice && <Badge {...DECISION_STATUSES.advice} />} · {summary}
                    </p>
                  ),
                },
                { name: "Saves an hour", kind: "figure", cell: ({ savingPerHour }) => dollars(savingPerHour) },
              ]}
            />
          )}
        </Card>
      )}
    </>
  );
}
