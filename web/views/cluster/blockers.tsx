import { CircleAlert, CircleCheck, Clock, Wrench } from "lucide-react";
import { Link } from "react-router";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Meter } from "../../components/figures.tsx";
import { NodeLinks } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { count, monthly, share, span, words } from "../../format.ts";

export function Blockers({ view: { blockers } }: { view: ClusterView }) {
  return (
    <Card title="Blockers" anchor="blockers" note="Ranked by what they cost" flush>
      {blockers.length === 0 && (
        <Placeholder tone="good" icon={CircleCheck} title="Nothing is blocked">
          No PDB, budget or clock holds a node that could go. Open a node to see why it is needed.
        </Placeholder>
      )}
      <List rows={blockers} first={5}>
        {({ reason, name, message, remedy, wastePerHour, nodes, nodeCount }) => (
          <li key={`${reason} ${name}`} className="tight blocker">
            <div className="spread">
              <h3>
                {name} {!name.toLowerCase().includes(reason.toLowerCase()) && <Badge label={words(reason)} />}
              </h3>
              <strong className="figure">
                {monthly(wastePerHour)}
                <span className="unit">/mo</span>
              </strong>
            </div>
            <Meter share={share(wastePerHour, blockers[0]?.wastePerHour ?? 0)} />
            <p className="muted">{message}</p>
            {remedy && (
              <p className="remedy">
                <Wrench role="img" aria-label="Remedy" />
                {remedy}
              </p>
            )}
            <NodeLinks names={nodes} total={nodeCount} />
          </li>
        )}
      </List>
    </Card>
  );
}

export function PendingPods({ view: { pendingPods, pendingPodCount, at } }: { view: ClusterView }) {
  const paths = usePaths();
  const note = pendingPodCount > pendingPods.length && `The first ${pendingPods.length} of ${count(pendingPodCount)}`;
  return (
    <Card title="Pending pods" note={note} flush>
      {pendingPods.length === 0 && (
        <Placeholder tone="good" icon={CircleCheck} title="Every pod has a node">
          Rewind to look at an earlier wait.
        </Placeholder>
      )}
      <List rows={pendingPods} first={4}>
        {({ name, since, message, stuck }) => (
          <li key={name} className="tight">
            <div className="spread">
              <Link className="clip" to={paths.pod(name)} title={name}>
                {name}
              </Link>
              <Badge tone={stuck ? "bad" : "plain"} icon={stuck ? CircleAlert : Clock}>
                {stuck ? "Stuck" : "Waiting"} {since && span(Date.parse(at) - Date.parse(since))}
              </Badge>
            </div>
            <p className="muted">{message}</p>
          </li>
        )}
      </List>
    </Card>
  );
}
