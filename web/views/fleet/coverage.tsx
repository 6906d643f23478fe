import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { hasCode } from "../../api/client.ts";
import { Names } from "../../components/names.tsx";
import { plural } from "../../format.ts";

export function Covers({ clusters }: { clusters: readonly string[] }) {
  if (clusters.length === 0) return <strong>It covers no cluster that Kerf manages.</strong>;
  return (
    <p>
      <strong>It covers {plural(clusters.length, "cluster")}:</strong> <Names names={clusters} />.
    </p>
  );
}

/** The hub's answer to a dry run. A refusal is no alarm, as the form may be only half filled in. */
export function DryRun<T>({ query, children }: { query: UseQueryResult<T>; children: (answer: T) => ReactNode }) {
  const { data, error } = query;
  if (error)
    return (
      <p className="muted">
        {hasCode(error, "BadRequest", "Conflict")
          ? "As it stands, it would be refused."
          : "What it covers is not known."}{" "}
        {error.message}
      </p>
    );
  return data === undefined ? <p className="muted">Finding what it covers…</p> : children(data);
}
