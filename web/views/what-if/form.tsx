import { Play } from "lucide-react";
import { useState } from "react";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import type { PoolSetting, PoolSettings } from "../../../schemas/api/settings.ts";
import { formatTime, MINUTE } from "../../../schemas/values/time.ts";
import { useParam, useSetParams } from "../../address.ts";
import { Field, Form } from "../../components/controls.tsx";
import { span } from "../../format.ts";
import { useTrial } from "./trial.ts";

const PERIODS_MS = [15, 60, 360, 1440].map((minutes) => minutes * MINUTE);

function SettingField({
  setting,
  typed,
  onChange,
}: {
  setting: PoolSetting;
  typed: string;
  onChange: (value: string) => void;
}) {
  const { label, value, choices, hint } = setting;
  const isChanged = typed.trim() !== value;
  const control = {
    value: typed,
    "data-changed": isChanged,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  return (
    <Field
      label={label}
      hint={isChanged ? <strong className="changed">Changed from {value || "nothing"}</strong> : hint}
      {...control}
      control={
        choices &&
        ((ties) => (
          <select {...ties} {...control}>
            {[...new Set([...choices, value, typed])].map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ))
      }
    />
  );
}

/** `KEY=VALUE`, whose value may hold another `=`. */
function pairOf(text: string): [key: string, value: string] {
  const [key = "", ...value] = text.split("=");
  return [key, value.join("=")];
}

export function TrialForm({ pools, view }: PoolSettings & { view: ClusterView }) {
  const [{ trial }, poolName, setParams] = [useTrial(), useParam("pool"), useSetParams()];
  const [edits, setEdits] = useState(() => new Map(trial.set.map(pairOf)));
  const [apply, setApply] = useState(trial.apply ?? "");
  const [periodMs, setPeriodMs] = useState(
    Date.parse(trial.until ?? "") - Date.parse(trial.since ?? "") || 60 * MINUTE,
  );
  const pool =
    pools.find(({ name }) => name === poolName) ??
    pools.find(({ settings }) => settings.some(({ key }) => edits.has(key))) ??
    pools[0];

  const present = new Map(pools.flatMap(({ settings }) => settings.map(({ key, value }) => [key, value])));
  const set = [...edits]
    .filter(([key, value]) => value.trim() !== present.get(key))
    .map(([key, value]) => `${key}=${value.trim()}`);
  const hasChange = set.length > 0 || apply.trim() !== "";
  function run() {
    // The period is pinned in the URL, so that the link gives the same answer tomorrow.
    const since = formatTime(Math.max(Date.parse(view.span.first), Date.parse(view.at) - periodMs));
    const hash = apply.trim() && `#${new URLSearchParams({ apply }).toString()}`;
    setParams({ set, ...(view.recorded && { since, until: view.at }) }, { push: true, hash });
  }
  return (
    <Form onSend={run}>
      {pool ? (
        <Field
          label="NodePool"
          control={(ties) => (
            <select {...ties} value={pool.name} onChange={({ target }) => setParams({ pool: target.value })}>
              {pools.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
        />
      ) : (
        <p className="muted">This cluster has no NodePool. Paste one below to see what it would do.</p>
      )}
      {pool?.settings.map((setting) => (
        <SettingField
          key={setting.key}
          setting={setting}
          typed={edits.get(setting.key) ?? setting.value}
          onChange={(value) => setEdits(new Map(edits).set(setting.key, value))}
        />
      ))}
      <details open={trial.apply !== undefined || !pool}>
        <summary>Whole NodePools or PDBs</summary>
        <Field
          label="YAML"
          hint="Each replaces the one of its name, or is added."
          control={(ties) => (
            <textarea
              {...ties}
              rows={8}
              spellCheck={false}
              value={apply}
              onChange={({ target }) => setApply(target.value)}
            />
          )}
        />
      </details>
      <div className="link-field run">
        {view.recorded && (
          <Field
            label="Period, up to the moment on show"
            control={(ties) => (
              <select {...ties} value={periodMs} onChange={({ target }) => setPeriodMs(Number(target.value))}>
                {[...new Set([...PERIODS_MS, periodMs])].map((ms) => (
                  <option key={ms} value={ms}>
                    {span(ms)}
                  </option>
                ))}
              </select>
            )}
          />
        )}
        <button className="button primary" disabled={!hasChange}>
          <Play aria-hidden /> Run
        </button>
      </div>
    </Form>
  );
}
