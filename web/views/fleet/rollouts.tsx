import { Circle, CircleCheck, CirclePause, Hourglass, Layers, LoaderCircle, Undo2 } from "lucide-react";
import { Link } from "react-router";
import { rollBackWords } from "../../../schemas/fleet/standing.ts";
import type { RolloutStatus } from "../../../schemas/fleet/status.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Meter } from "../../components/figures.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { count, share, span } from "../../format.ts";
import { pathsOf } from "../../paths.ts";
import { Controls, NewRollout } from "./rollout-changes.tsx";

type Wave = RolloutStatus["waves"][number];

const STATES = {
  pending: { tone: "plain", icon: Circle, label: "To come" },
  running: { tone: "accent", icon: LoaderCircle, label: "Running" },
  rolling: { tone: "accent", icon: LoaderCircle, label: "Rolling" },
  soaking: { tone: "accent", icon: Hourglass, label: "Soaking" },
  confirming: { tone: "accent", icon: Hourglass, label: "Confirming" },
  done: { tone: "good", icon: CircleCheck, label: "Done" },
  completed: { tone: "good", icon: CircleCheck, label: "Completed" },
  halted: { tone: "bad", icon: CirclePause, label: "Halted" },
  rolledBack: { tone: "warn", icon: Undo2, label: "Rolled back" },
} as const satisfies Record<Wave["state"] | RolloutStatus["state"], Look>;
const ROWS_SHOWN = 5;

function lookOf(rollout: RolloutStatus, part: Wave | RolloutStatus = rollout): Look {
  const look = STATES[part.state];
  const label = rollBackWords(rollout, part)?.replace(/^./, (first) => first.toUpperCase()) ?? look.label;
  return { ...look, label, ...(part.rollBack === "underWay" && { icon: LoaderCircle }) };
}

function WaveBox({
  wave: { name, state, soak, soakEndsAt, clusters },
  look,
  at,
}: {
  wave: Wave;
  look: Look;
  at: string;
}) {
  const sum = (key: "nodes" | "updated") => clusters.reduce((total, cluster) => total + (cluster[key] ?? 0), 0);
  return (
    <li className="tight" data-tone={look.tone}>
      <Meter share={state === "done" ? 1 : share(sum("updated"), sum("nodes"))} />
      <div className="row">
        <strong>{name}</strong>
        <Badge {...look} />
      </div>
      <div className="small">
        <List className="" rows={clusters} first={ROWS_SHOWN}>
          {({ cluster, nodes, updated = 0, toReplace, failed }) => (
            <li key={cluster}>
              <Link to={pathsOf(cluster, undefined).overview()}>{cluster}</Link>{" "}
              <span className="muted figure">
                {nodes !== undefined && `${count(updated)} of ${count(nodes)} nodes`}
                {toReplace !== undefined && `${count(toReplace)} to replace`}
              </span>{" "}
              {failed > 0 && <Badge tone="bad" label={`${failed} failed`} />}
            </li>
          )}
        </List>
        {clusters.length === 0 && <p>No cluster</p>}
        <p className="muted">
          {soakEndsAt && state === "soaking"
            ? `Soak ends in ${span(Date.parse(soakEndsAt) - Date.parse(at))}`
            : `Soak of ${soak}`}
        </p>
      </div>
    </li>
  );
}

export function Rollouts({ rollouts, at }: { rollouts: readonly RolloutStatus[]; at: string }) {
  return (
    <Card title="Image rollouts" tools={<NewRollout />} flush>
      {rollouts.length === 0 && (
        <Placeholder icon={Layers} title="No rollout">
          With write access, start one to move clusters to a new image in waves.
        </Placeholder>
      )}
      <List rows={rollouts} first={3}>
        {(rollout) => (
          <li key={rollout.name} className="stack rollout">
            <div className="page-head">
              <div className="tight">
                <div className="row">
                  <h3>{rollout.name}</h3>
                  <Badge {...lookOf(rollout)} />
                  <code>{rollout.image}</code>
                </div>
              </div>
              <Controls rollout={rollout} />
            </div>
            <ol className="waves">
              {rollout.waves.map((wave) => (
                <WaveBox key={wave.name} wave={wave} look={lookOf(rollout, wave)} at={at} />
              ))}
            </ol>
            {!rollout.waves.some(({ soakEndsAt }) => soakEndsAt) && <p className="muted">{rollout.message}</p>}
            {rollout.failures.length > 0 && (
              <List className="sentences" rows={rollout.failures} first={ROWS_SHOWN}>
                {({ cluster, instanceId, node = instanceId, cause }) => (
                  <li key={instanceId}>
                    <Link to={pathsOf(cluster, undefined).node(node)}>{node}</Link> in {cluster} failed: {cause}
                  </li>
                )}
              </List>
            )}
          </li>
        )}
      </List>
    </Card>
  );
}
