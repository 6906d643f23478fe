import { useState, type ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { formatTimeNear } from "../../schemas/values/time.ts";
import { usePaths } from "../address.ts";
import { useSeries } from "../api/queries.ts";
import { count, shortName, stamp } from "../format.ts";
import { queryOf } from "../paths.ts";

/** With its date only if that is not the date of `near`. */
export function When({ at, near = at }: { at: string; near?: string }) {
  return (
    <time className="figure" dateTime={at} title={`${stamp(Date.parse(at))} UTC`}>
      {formatTimeNear(Date.parse(at), Date.parse(near))}
    </time>
  );
}

export function RecordLink({ seq }: { seq: number }) {
  return (
    <Link className="figure" to={usePaths().audit({ record: seq })} aria-label={`Record #${seq}`}>
      #{seq}
    </Link>
  );
}

export function NodeLink({ name }: { name: string }) {
  return (
    <Link to={usePaths().node(name)} title={name}>
      {shortName(name)}
    </Link>
  );
}

interface NodeLinksProps {
  names: readonly string[];
  /** Where only some of the names are known. */
  total?: number;
  /** Further links. */
  children?: ReactNode;
}

export function NodeLinks({ names, total = names.length, children }: NodeLinksProps) {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? names : names.slice(0, 3);
  const more = `and ${count(total - shown.length)} more`;
  return (
    <div className="chips">
      {shown.map((name) => (
        <NodeLink key={name} name={name} />
      ))}
      {names.length > 3 && (
        <button type="button" className="in-text" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show fewer" : more}
        </button>
      )}
      {shown.length === names.length && total > names.length && <span className="muted">{more}</span>}
      {children}
    </div>
  );
}

/** Shows this view as it was then, if the log reaches back so far. */
export function RewindLink({ at, near }: { at: string; near: string }) {
  const { search } = useLocation();
  const first = useSeries({ points: 2 }).data?.span.first;
  if (first === undefined || Date.parse(at) < Date.parse(first))
    return (
      <span className="muted">
        <When at={at} near={near} />
      </span>
    );
  return (
    <Link to={{ search: queryOf({ at }, search) }} preventScrollReset>
      <When at={at} near={near} />
    </Link>
  );
}
