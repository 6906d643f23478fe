import { Fragment, type ReactNode } from "react";
import { percent } from "../format.ts";
import type { Tone } from "./badge.tsx";

export function Stats({ children }: { children: ReactNode }) {
  return <dl className="card stats">{children}</dl>;
}

interface StatProps {
  label: string;
  value: string;
  unit?: string;
  note?: ReactNode;
  tone?: Tone;
}

export function Stat({ label, value, unit, note, tone }: StatProps) {
  return (
    <div className="stat" data-tone={tone}>
      <dt>{label}</dt>
      <dd className="stat-value figure">
        {value}
        {unit && <span className="unit">{unit}</span>}
      </dd>
      <dd className="stat-note">{note}</dd>
    </div>
  );
}

/** A bar to stand beside a figure that says the same. */
export function Meter({ share = 0 }: { share: number | undefined }) {
  return (
    <span className="meter" aria-hidden>
      <span style={{ width: `${Math.min(1, Math.max(0, share)) * 100}%` }} />
    </span>
  );
}

export function Gauge({ label, share }: { label: string; share: number | undefined }) {
  return (
    <span className="gauge">
      <span>{label}</span>
      <Meter share={share} />
      <span className="figure">{percent(share)}</span>
    </span>
  );
}

/** Leaves out what is not known. */
export function Facts({ facts }: { facts: readonly (readonly [string, ReactNode])[] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value !== undefined && value !== null && value !== false)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Sentences({ title, sentences }: { title: string; sentences: readonly string[] }) {
  if (sentences.length === 0) return null;
  return (
    <div className="tight">
      <h3>{title}</h3>
      <ul className="sentences">
        {sentences.map((sentence, index) => (
          <li key={index}>{sentence}</li>
        ))}
      </ul>
    </div>
  );
}
