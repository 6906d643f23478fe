import {
  Circle,
  CircleCheck,
  CirclePause,
  Hourglass,
  Layers,
  LoaderCircle,
  Pause,
  PinOff,
  Play,
  Plus,
  Undo2,
} from "lucide-react";
import { Link } from "react-router";
import type { RolloutStatus } from "../../../schemas/fleet/status.ts";
import { request } from "../../api/client.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Field, textOf } from "../../components/controls.tsx";
import { Meter } from "../../components/figures.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { count, share, span } from "../../format.ts";
import { pathsOf } from "../../paths.ts";
import { Change } from "./change.tsx";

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
const CLUSTERS_SHOWN = 5;

function WaveBox({ wave: { name, state, soak, soakEndsAt, clusters }, at }: { wave: Wave; at: string }) {
  const sum = (key: "nodes" | "updated") => clusters.reduce((total, cluster) => total + (cluster[key] ?? 0), 0);
  return (
    <li className="tight" data-tone={STATES[state].tone}>
      <Meter share={state === "done" ? 1 : share(sum("updated"), sum("nodes"))} />
      <div className="row">
        <strong>{name}</strong>
        <Badge {...STATES[state]} />
      </div>
      <ul className="small">
        {clusters.slice(0, CLUSTERS_SHOWN).map(({ cluster, nodes, updated = 0, failed }) => (
          <li key={cluster}>
            {cluster}{" "}
            {nodes !== undefined && (
              <span className="muted figure">{`${count(updated)} of ${count(nodes)} nodes`}</span>
            )}{" "}
            {failed > 0 && <Badge tone="bad" label={`${failed} failed`} />}
          </li>
        ))}
        {clusters.length > CLUSTERS_SHOWN && <li className="muted">and {clusters.length - CLUSTERS_SHOWN} more</li>}
        <li className="muted">
          {soakEndsAt && state === "soaking"
            ? `Soak ends in ${span(Date.parse(soakEndsAt) - Date.parse(at))}`
            : `Soak of ${soak}`}
        </li>
      </ul>
    </li>
  );
}

function Controls({ rollout: { name, state } }: { rollout: RolloutStatus }) {
  const params = { name };
  const because = (form: FormData) => ({ params, body: { reason: textOf(form, "reason") || undefined } });
  const reason = <Field label="Reason" name="reason" maxLength={500} hint="Optional. It goes into the fleet log." />;
  return (
    <div className="row">
      {state === "running" && (
        <Change
          icon={Pause}
          label="Halt"
          heading={`Halt ${name}?`}
          effect="No further wave starts until it is resumed."
          send={(form) => request("POST /api/rollouts/:name/halt", because(form))}
        >
          {reason}
        </Change>
      )}
      {state === "halted" && (
        <Change
          icon={Play}
          label="Resume"
          heading={`Resume ${name}?`}
          effect="It goes on from the wave that it reached, and the failures so far are accepted."
          send={() => request("POST /api/rollouts/:name/resume", { params })}
        />
      )}
      {state !== "rolledBack" && (
        <Change
          icon={Undo2}
          label="Roll back"
          tone="bad"
          heading={`Roll ${name} back?`}
          effect="Each cluster that it reached is pinned to its former images, and the nodes on the new one are replaced."
          send={(form) => request("POST /api/rollouts/:name/rollback", because(form))}
        >
          {reason}
        </Change>
      )}
      {(state === "completed" || state === "rolledBack") && (
        <Change
          icon={PinOff}
          label="Unpin"
          tone="bad"
          heading={`Drop the pins of ${name}?`}
          effect="Classes go by their own selectors again. Where those name another image, nodes drift and are replaced, without waves."
          send={() => request("DELETE /api/rollouts/:name", { params })}
        />
      )}
    </div>
  );
}

const EXAMPLE = `kind: ImageRollout
metadata: { name: january }
spec:
  amiSelectorTerms: [{ alias: al2023@v20270104 }]
  waves:
    - { name: staging, selector: env=staging, soak: 1h }
    - { name: rest }`;

function NewRollout() {
  return (
    <Change
      icon={Plus}
      label="Start"
      heading="Start an image rollout"
      effect="Each wave of clusters is pinned to the image in turn, and their nodes are replaced."
      send={(form) => request("POST /api/rollouts", { body: textOf(form, "document") })}
    >
      <Field
        label="ImageRollout, as YAML"
        control={(ties) => (
          <textarea {...ties} name="document" rows={9} required spellCheck={false} placeholder={EXAMPLE} />
        )}
      />
    </Change>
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
                  <Badge {...STATES[rollout.state]} />
                  <code>{rollout.image}</code>
                </div>
              </div>
              <Controls rollout={rollout} />
            </div>
            <ol className="waves">
              {rollout.waves.map((wave) => (
                <WaveBox key={wave.name} wave={wave} at={at} />
              ))}
            </ol>
            {!rollout.waves.some(({ soakEndsAt }) => soakEndsAt) && <p className="muted">{rollout.message}</p>}
            {rollout.failures.length > 0 && (
              <ul className="sentences">
                {rollout.failures.slice(0, CLUSTERS_SHOWN).map(({ cluster, instanceId, node = instanceId, cause }) => (
                  <li key={instanceId}>
                    <Link to={pathsOf(cluster, undefined).node(node)}>{node}</Link> failed: {cause}
                  </li>
                ))}
              </ul>
            )}
          </li>
        )}
      </List>
    </Card>
  );
}
