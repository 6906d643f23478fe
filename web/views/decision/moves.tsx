import { Check, Shuffle } from "lucide-react";
import type { DecisionView, PodMove } from "../../../schemas/api/explanations.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLink } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { UNKNOWN } from "../../format.ts";
import { lookOfMark } from "./bearings.tsx";

const nodeOrNone = (name: string | undefined) => (name ? <NodeLink name={name} /> : UNKNOWN);

function Landing({ plannedTo, landedOn }: PodMove) {
  if (landedOn === undefined) return <span className="muted">Not seen</span>;
  if (landedOn === plannedTo) return <Badge tone="good" icon={Check} label="As planned" />;
  return (
    <>
      {plannedTo && <Shuffle role="img" aria-label="Elsewhere than planned:" />} <NodeLink name={landedOn} />
    </>
  );
}

export function Moves({ decision: { moves, status, external } }: { decision: DecisionView }) {
  const isAdvice = status === "advice";
  return (
    <Card
      title={isAdvice ? (external ? "Pods that were on it" : "Pods that would move") : "Where each pod moved"}
      flush
    >
      {moves.length === 0 ? (
        <Placeholder title={isAdvice ? "No pod would move" : "No pod had to move"}>
          Open a node above to see its life.
        </Placeholder>
      ) : (
        <Table
          label="Moves"
          rows={moves}
          keyOf={({ pod }) => pod}
          columns={[
            {
              name: "Pod",
              kind: "wrap",
              cell: ({ pod, successor, surged }) => (
                <span title={successor && `Replaced by ${successor}`}>
                  {pod} {surged && <Badge {...lookOfMark("surging")} />}
                </span>
              ),
            },
            { name: "From", cell: ({ from }) => nodeOrNone(from) },
            { name: "Planned for", cell: ({ plannedTo }) => nodeOrNone(plannedTo) },
            ...(isAdvice ? [] : [{ name: "Landed", cell: (move: PodMove) => <Landing {...move} /> }]),
          ]}
        />
      )}
    </Card>
  );
}
