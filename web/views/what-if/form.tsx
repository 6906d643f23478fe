import { Play, X } from "lucide-react";
import { useState } from "react";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import type { PoolSettings } from "../../../schemas/api/settings.ts";
import { formatTime, MINUTE } from "../../../schemas/values/time.ts";
import { useParam, useSetParams } from "../../address.ts";
import { Field, Form } from "../../components/controls.tsx";
import { Notice } from "../../components/states.tsx";
import { span } from "../../format.ts";
import { draftOf, entriesOf, setOf, withEdit, type Draft, type Entry } from "./draft.ts";
import { useTrial } from "./trial.ts";

const PERIODS_MS = [15, 60, 360, 1440].map((minutes) => minutes * MINUTE);

function SettingField({ entry, onChange }: { entry: Entry; onChange: (value: string) => void }) {
  const { label, value, choices, hint, typed, simulated, isFollowing } = entry;
  const isChanged = simulated !== value;
  const control = {
    value: typed,
    "data-changed": isChanged,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  const change = `Changed from ${value}${isFollowing ? ", as it follows the setting above" : ""}`;
  return (
    <Field
      label={label}
      hint={isChanged ? <strong className="changed">{change}</strong> : hint}
      placeholder={simulated}
      {...control}
      control={
        choices &&
        ((ties) => (
          <select {...ties} {...control} value={simulated}>
            {[...new Set([...choices, value, simulated])].map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ))
      }
    />
  );
}

/** What is typed, until the address asks for another trial, as on Back. */
function useDraft() {
  const { trial } = useTrial();
  const address = JSON.stringify(trial);
  const [held, setHeld] = useState({ address, draft: draftOf(trial) });
  if (held.address !== address) setHeld({ address, draft: draftOf(trial) });
  return [held.draft, (draft: Draft) => setHeld({ address, draft })] as const;
}

export function TrialForm({ pools, view, onRun }: PoolSettings & { view: ClusterView; onRun: () => void }) {
  const [[draft, setDraft], poolName, setParams] = [useDraft(), useParam("pool"), useSetParams()];
  const { edits, periodMs } = draft;
  const pool =
    pools.find(({ name }) => name === poolName) ??
    pools.find(({ settings }) => settings.some(({ key }) => edits.has(key))) ??
    pools[0];
  const entries = pool ? entriesOf(pool, draft) : [];
  const set = setOf(pools, draft);
  const elsewhere = set.filter(([key]) => !entries.some((entry) => entry.key === key));
  const [startsOpen] = useState(poolName !== undefined || !pool);
  const apply = draft.apply?.trim() ? draft.apply : undefined;

  function run() {
    // The period is pinned in the URL, so that the link gives the same answer tomorrow.
    const since = formatTime(Math.max(Date.parse(view.span.first), Date.parse(view.at) - periodMs));
    const hash = apply ? `#${new URLSearchParams({ apply }).toString()}` : "";
    const asked = { set: set.map((pair) => pair.join("=")), run: set.length > 0 || apply ? undefined : "yes" };
    setParams({ ...asked, ...(view.recorded && { since, until: view.at }) }, { push: true, hash });
    onRun();
  }
  return (
    <Form onSend={run}>
      {pool && poolName !== undefined && pool.name !== poolName && (
        <Notice title={`There is no NodePool ${poolName}.`}>This is {pool.name}.</Notice>
      )}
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
      <details open={startsOpen || draft.apply !== undefined}>
        <summary>Edit as YAML</summary>
        <Field
          label="YAML"
          hint="NodePools, PDBs, EC2NodeClasses and NodeOverlays. Each replaces the one of its name, or is added. What you type below counts over it."
          control={(ties) => (
            <textarea
              {...ties}
              rows={16}
              wrap="off"
              spellCheck={false}
              value={draft.apply ?? pool?.yaml ?? ""}
              onChange={({ target: { value } }) =>
                setDraft({ ...draft, apply: value === pool?.yaml ? undefined : value })
              }
            />
          )}
        />
      </details>
      {entries.map((entry) => (
        <SettingField key={entry.key} entry={entry} onChange={(value) => setDraft(withEdit(draft, entry.key, value))} />
      ))}
      {elsewhere.map(([key, value]) => (
        <div key={key} className="spread">
          <span className="changed small">
            Also set: {key}={value}
          </span>
          <button
            type="button"
            className="button quiet"
            aria-label={`Undo ${key}`}
            onClick={() => setDraft(withEdit(draft, key, undefined))}
          >
            <X aria-hidden />
          </button>
        </div>
      ))}
      <div className="link-field run">
        {view.recorded && (
          <Field
            label="Period, up to the moment on show"
            control={(ties) => (
              <select
                {...ties}
                value={periodMs}
                onChange={({ target }) => setDraft({ ...draft, periodMs: Number(target.value) })}
              >
                {[...new Set([...PERIODS_MS, periodMs])].map((ms) => (
                  <option key={ms} value={ms}>
                    {span(ms)}
                  </option>
                ))}
              </select>
            )}
          />
        )}
        <button className="button primary">
          <Play aria-hidden /> Run
        </button>
      </div>
    </Form>
  );
}
