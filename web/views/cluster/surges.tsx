import { Link } from "react-router";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLinks } from "../../components/moments.tsx";
import { List } from "../../components/table.tsx";
import { span } from "../../format.ts";
import { MARKS } from "./tiles.ts";

export function Surges({ view: { surges, at } }: { view: ClusterView }) {
  const paths = usePaths();
  if (surges.length === 0) return null;
  return (
    <Card title="Surges" note="The new pod starts first" flush>
      <List rows={surges} first={4}>
        {({ pod, node, since, undoing }) => (
          <li key={pod} className="tight">
            <div className="spread">
              <Link className="clip" to={paths.pod(pod)} title={pod}>
                {pod}
              </Link>
              <Badge icon={MARKS.surging.icon}>
                {undoing ? "Undoing" : "Surging"} {span(Date.parse(at) - Date.parse(since))}
              </Badge>
            </div>
            <p className="muted">
              {undoing ? "It is going back to its ReplicaSet." : "It serves until its successor is ready."}
            </p>
            {node && <NodeLinks names={[node]} />}
          </li>
        )}
      </List>
    </Card>
  );
}
