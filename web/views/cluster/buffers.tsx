import { CircleAlert, CircleCheck, Clock } from "lucide-react";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLinks } from "../../components/moments.tsx";
import { List } from "../../components/table.tsx";
import { monthly } from "../../format.ts";

export function Buffers({ view: { buffers = [], bill } }: { view: ClusterView }) {
  if (buffers.length === 0) return null;
  return (
    <Card title="Capacity buffers" note={`Chosen, and no waste${bill ? ". At list prices" : ""}`} flush>
      <List rows={buffers} first={4}>
        {({ name, message, stuck, chunks, ready, perHour, nodes, nodeCount }) => (
          <li key={name} className="tight">
            <div className="spread">
              <h3 className="clip" title={name}>
                {name}
              </h3>
              <strong className="figure">
                {monthly(perHour)}
                <span className="unit">/mo</span>
              </strong>
            </div>
            <p className="muted">
              {stuck && <Badge tone="bad" icon={CircleAlert} label="Short" />}
              {!stuck && ready < chunks && <Badge icon={Clock} label="Filling" />}
              {!stuck && ready === chunks && <Badge tone="good" icon={CircleCheck} label="Full" />} {message}
            </p>
            <NodeLinks names={nodes} total={nodeCount} />
          </li>
        )}
      </List>
    </Card>
  );
}
