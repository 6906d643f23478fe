import { useMemo, type ReactNode } from "react";
import type { PoolView } from "../../../schemas/api/cluster.ts";
import { useParam, useSetParams } from "../../address.ts";
import { count } from "../../format.ts";
import { STANDINGS } from "../../looks.ts";
import { groupsOf, MARKS } from "./tiles.ts";

/** Counts the nodes of each standing, and of each mark that some node has. Pressing one shows only those. */
export function MapKey({ pools }: { pools: readonly PoolView[] }) {
  const [only, setParams] = [useParam("only"), useSetParams()];
  const groups = useMemo(
    () =>
      Map.groupBy(
        pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes.flatMap(groupsOf))),
        String,
      ),
    [pools],
  );
  const entry = (name: string, label: string, sign: ReactNode) => (
    <button
      key={name}
      aria-pressed={only === name}
      onClick={() => setParams({ only: only === name ? undefined : name })}
    >
      {sign}
      {label} <strong className="figure">{count(groups.get(name)?.length ?? 0)}</strong>
    </button>
  );
  return (
    <div className="map-key" role="group" aria-label="Show only">
      {Object.entries(STANDINGS).map(([name, { tone, label, icon: Icon }]) =>
        entry(
          name,
          label,
          <span className="square" data-tone={tone} data-standing={name}>
            {name !== "kept" && <Icon aria-hidden />}
          </span>,
        ),
      )}
      {Object.entries(MARKS)
        .filter(([name]) => groups.has(name) || name === only)
        .map(([name, { label, icon: Icon }]) => entry(name, label, <Icon aria-hidden />))}
    </div>
  );
}
