import { CalendarClock, Check, Hourglass, Snowflake, Sun, TriangleAlert } from "lucide-react";
import type { FreezeStatus } from "../../../schemas/fleet/status.ts";
import { request, RequestError } from "../../api/client.ts";
import { useDryRun } from "../../api/fleet.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Field, textOf } from "../../components/controls.tsx";
import { Names } from "../../components/names.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { Change } from "./change.tsx";
import { Covers, DryRun } from "./coverage.tsx";

const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone").filter((zone) => zone !== "UTC")];

function scopeOf(form: FormData) {
  const optional = (name: string) => textOf(form, name) || undefined;
  return {
    selector: optional("selector"),
    from: optional("from"),
    until: optional("until"),
    timezone: optional("timezone"),
  };
}
type Scope = ReturnType<typeof scopeOf>;

const tryFreeze = (scope: Scope, signal?: AbortSignal) =>
  request("POST /api/freezes", { query: { dryRun: "true" }, body: { ...scope, reason: "A dry run" }, signal });

/** Enter can come before the dialog has shown what a misspelt name covers. */
async function freeze(form: FormData) {
  const scope = scopeOf(form);
  if (scope.selector && (await tryFreeze(scope)).pending.length === 0)
    throw new RequestError("BadRequest", `Clusters: ${scope.selector} selects no cluster that Kerf manages`);
  return request("POST /api/freezes", { body: { ...scope, reason: textOf(form, "reason") } });
}

function FreezeCovers({ scope }: { scope: Scope }) {
  const query = useDryRun(scope, (signal) => tryFreeze(scope, signal));
  return <DryRun query={query}>{({ pending }) => <Covers clusters={pending} />}</DryRun>;
}

function NewFreeze() {
  return (
    <Change
      icon={Snowflake}
      label="Freeze"
      heading="Freeze disruption"
      send={freeze}
      covers={(form) => <FreezeCovers scope={scopeOf(form)} />}
      effect="No voluntary disruption starts, and running drains finish. Launches, repairs and interruptions go on."
    >
      <Field label="Reason" name="reason" required maxLength={500} hint="Shown on every node that it holds." />
      <Field
        label="Clusters"
        name="selector"
        placeholder="Every cluster"
        hint="Or names with commas between, or a label selector such as env=prod."
      />
      <div className="pair">
        <Field label="From" name="from" type="datetime-local" hint="If empty, at once." />
        <Field label="Until" name="until" type="datetime-local" hint="If empty, until it is thawed." />
      </div>
      <Field
        label="Time zone"
        control={(ties) => (
          <select {...ties} name="timezone">
            {ZONES.map((zone) => (
              <option key={zone}>{zone}</option>
            ))}
          </select>
        )}
      />
    </Change>
  );
}

function windowOf({ from, until, timezone: timeZone }: FreezeStatus): string {
  // Swedish writes dates as ISO 8601 does.
  const local = (time: string) =>
    new Date(time).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
  return until ? `${local(from)} to ${local(until)} ${timeZone}` : `From ${local(from)} ${timeZone} until thawed`;
}

function FreezeRow({ freeze }: { freeze: FreezeStatus }) {
  const { id, reason, state, selector, by, acknowledged, pending } = freeze;
  const isActive = state === "active";
  const told = `${acknowledged.length} of ${acknowledged.length + pending.length} acknowledged`;
  return (
    <li className="spread">
      <div className="tight">
        <div className="row">
          <h3>{reason}</h3>
          {isActive ? (
            <Badge tone="accent" icon={Snowflake} label="In force" />
          ) : (
            <Badge icon={CalendarClock} label="Scheduled" />
          )}
          {pending.length > 0 ? (
            <Badge tone="warn" icon={Hourglass} label={told} />
          ) : (
            <Badge
              tone={acknowledged.length > 0 ? "good" : "warn"}
              icon={acknowledged.length > 0 ? Check : TriangleAlert}
              label={acknowledged.length > 0 ? told : "Selects no managed cluster"}
            />
          )}
        </div>
        <p className="muted">
          {selector ? <code>{selector}</code> : "Every cluster"} · {windowOf(freeze)} · by {by}
        </p>
        {pending.length > 0 && (
          <p>
            Not yet heeded by <Names names={pending} />.
          </p>
        )}
      </div>
      <Change
        icon={Sun}
        label={isActive ? "Thaw" : "Call off"}
        heading={`End the freeze “${reason}”?`}
        effect="Disruption that it holds back may start, within the budgets, the fleet’s limits and any other freeze."
        covers={() => <Covers clusters={[...acknowledged, ...pending]} />}
        send={() => request("DELETE /api/freezes/:id", { params: { id } })}
      />
    </li>
  );
}

export function Freezes({ freezes }: { freezes: readonly FreezeStatus[] }) {
  return (
    <Card title="Freezes" tools={<NewFreeze />} flush>
      {freezes.length === 0 && (
        <Placeholder icon={Snowflake} title="No freeze">
          With write access, set one to stop voluntary disruption, now or for a dated window.
        </Placeholder>
      )}
      <List rows={freezes}>{(freeze) => <FreezeRow key={freeze.id} freeze={freeze} />}</List>
    </Card>
  );
}
