import { Bell } from "lucide-react";
import { Link } from "react-router";
import type { AlertView, ClusterView } from "../../../schemas/api/cluster.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { List } from "../../components/table.tsx";
import { count, words } from "../../format.ts";

function Subject({ kind, name }: Pick<AlertView, "kind" | "name">) {
  const { node, pod, pool } = usePaths();
  const pathOf = { Node: node, NodeClaim: node, Instance: node, Pod: pod, NodePool: pool, CapacityBuffer: undefined }[
    kind
  ];
  return (
    <h3 className="clip" title={name}>
      {pathOf ? <Link to={pathOf(name)}>{`${kind} ${name}`}</Link> : `${kind} ${name}`}
    </h3>
  );
}

export function Alerts({ view: { alerts, alertCount } }: { view: ClusterView }) {
  if (alerts.length === 0) return null;
  const note = `${alertCount > alerts.length ? `The first ${alerts.length} of ` : ""}${count(alertCount)}`;
  return (
    <Card title="Alerts" note={note} flush>
      <List rows={alerts} first={3}>
        {({ kind, name, reason, message }) => (
          <li key={`${kind} ${name}`} className="tight">
            <div className="spread">
              <Subject kind={kind} name={name} />
              <Badge tone="bad" icon={Bell} label={words(reason)} />
            </div>
            <p className="muted">{message}</p>
          </li>
        )}
      </List>
    </Card>
  );
}
