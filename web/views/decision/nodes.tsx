import { Equal, Minus, Plus } from "lucide-react";
import type { DecisionNode, DecisionView } from "../../../schemas/api/explanations.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Gauge } from "../../components/figures.tsx";
import { NodeLink } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { plural, price } from "../../format.ts";

const ROLES = {
  removed: { tone: "past", icon: Minus },
  launched: { tone: "good", icon: Plus },
  receiving: { tone: "plain", icon: Equal },
} as const satisfies Record<DecisionNode["role"], Omit<Look, "label">>;

type Labels = Record<DecisionNode["role"], string>;

/** Only what has happened is told in the past tense. */
const LABELS: Record<DecisionView["status"], Labels> = {
  advice: { removed: "Would remove", launched: "Would launch", receiving: "Would stay" },
  running: { removed: "To remove", launched: "To launch", receiving: "Stays" },
  abandoned: { removed: "Was to go", launched: "Launched", receiving: "Stays" },
  done: { removed: "Removed", launched: "Launched", receiving: "Stays" },
};

interface SideProps {
  title: string;
  nodes: readonly DecisionNode[];
  labels: Labels;
  none: string;
}

function Side({ title, nodes, labels, none }: SideProps) {
  const cost = nodes.reduce((sum, { pricePerHour = 0 }) => sum + pricePerHour, 0);
  const bound = nodes.some(({ pricePerHour }) => pricePerHour === undefined) ? "at least " : "";
  const isEstimate = nodes.some(({ priceEstimated }) => priceEstimated);
  return (
    <Card title={title} note={`${plural(nodes.length, "node")} · ${bound}${price(cost, isEstimate)}/h`} flush>
      {nodes.length === 0 && <Placeholder title="No nodes">{none}</Placeholder>}
      <List className="touched" rows={nodes}>
        {({ name, role, instanceType, capacityType, zone, pricePerHour, priceEstimated, cpu, memory, pods }) => (
          <li key={name} className="tight" data-tone={ROLES[role].tone} data-role={role}>
            <div className="spread">
              <strong className="clip">
                <NodeLink name={name} />
              </strong>
              <Badge {...ROLES[role]} label={labels[role]} />
            </div>
            <div className="small muted">
              <div className="spread">
                <span className="clip">
                  {instanceType} {capacityType}
                </span>
                <span className="figure">{price(pricePerHour, priceEstimated)}</span>
              </div>
              <div className="spread">
                <span className="clip">{zone}</span>
                <span className="figure">{plural(pods, "pod")}</span>
              </div>
            </div>
            {cpu !== undefined && <Gauge label="CPU" share={cpu / 100} />}
            {memory !== undefined && <Gauge label="Mem" share={memory / 100} />}
          </li>
        )}
      </List>
    </Card>
  );
}

export function BeforeAndAfter({ decision: { before, after, endedAt, status, external } }: { decision: DecisionView }) {
  const labels = external ? { ...LABELS[status], removed: "Lost" } : LABELS[status];
  const title = endedAt || external ? "After" : status === "advice" ? "After, as advised" : "After, as planned";
  return (
    <div className="halves">
      <Side title="Before" nodes={before} labels={labels} none="It only adds nodes." />
      <Side title={title} nodes={after} labels={labels} none="This decision puts nothing in their place." />
    </div>
  );
}
