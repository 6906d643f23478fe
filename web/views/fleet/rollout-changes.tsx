import { Pause, PinOff, Play, Plus, Undo2 } from "lucide-react";
import type { RolloutStatus } from "../../../schemas/fleet/status.ts";
import { request } from "../../api/client.ts";
import { useDryRun } from "../../api/fleet.ts";
import { Field, textOf } from "../../components/controls.tsx";
import { Facts } from "../../components/figures.tsx";
import { Names } from "../../components/names.tsx";
import { Change } from "./change.tsx";
import { Covers, DryRun } from "./coverage.tsx";

const clustersOf = (waves: RolloutStatus["waves"]) =>
  waves.flatMap(({ clusters }) => clusters.map(({ cluster }) => cluster));

export function Controls({ rollout: { name, state, wave, waves } }: { rollout: RolloutStatus }) {
  const params = { name };
  const reached = () => <Covers clusters={clustersOf(waves.slice(0, wave + 1))} />;
  const all = () => <Covers clusters={clustersOf(waves)} />;
  const because = (form: FormData) => ({ params, body: { reason: textOf(form, "reason") || undefined } });
  const reason = <Field label="Reason" name="reason" maxLength={500} hint="Optional. It goes into the fleet log." />;
  return (
    <div className="row">
      {state === "running" && (
        <Change
          icon={Pause}
          label="Halt"
          heading={`Halt ${name}?`}
          effect="No further wave starts until it is resumed, and the waves so far replace no node by choice."
          covers={reached}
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
          covers={all}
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
          covers={reached}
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
          covers={all}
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

function RolloutCovers({ body }: { body: string }) {
  const query = useDryRun(body, (signal) => request("POST /api/rollouts", { query: { dryRun: "true" }, body, signal }));
  const factOf = (wave: RolloutStatus["waves"][number]) =>
    [
      `Wave ${wave.name}`,
      wave.clusters.length > 0 ? <Names names={clustersOf([wave])} /> : <strong>No cluster</strong>,
    ] as const;
  return <DryRun query={query}>{({ waves }) => <Facts facts={waves.map(factOf)} />}</DryRun>;
}

export function NewRollout() {
  return (
    <Change
      icon={Plus}
      label="Start"
      heading="Start an image rollout"
      effect="Each wave of clusters is pinned to the image in turn, and their nodes are replaced."
      covers={(form) => textOf(form, "document") && <RolloutCovers body={textOf(form, "document")} />}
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
