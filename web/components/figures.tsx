import { Fragment, type ReactNode } from "react";
import { hasCost } from "../../schemas/fleet/standing.ts";
import { dollars, monthly, percent, plural, UNKNOWN } from "../format.ts";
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

interface CostProps {
  perHour: number;
  isEstimate?: boolean;
  /** How many nodes, or pods, the cost leaves out for want of a price. */
  unpriced: number;
  noun?: "node" | "pod";
}

export function CostStat({ perHour, isEstimate = false, unpriced, noun = "node" }: CostProps) {
  const leftOut = plural(unpriced, `unpriced ${noun}`);
  if (!hasCost({ costPerHour: perHour, unpricedNodes: unpriced }))
    return <Stat label="Cost" value={UNKNOWN} note={leftOut} />;
  return (
    <Stat
      label={isEstimate ? "Cost, estimated" : "Cost"}
      value={dollars(perHour)}
      unit="/h"
      note={`${monthly(perHour)} a month${unpriced > 0 ? `, without ${leftOut}` : ""}`}
    />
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
