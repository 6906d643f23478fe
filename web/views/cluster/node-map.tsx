import { useMemo, useState } from "react";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { useParam, useSetParams } from "../../address.ts";
import { Card } from "../../components/card.tsx";
import { Segments } from "../../components/controls.tsx";
import { Filter } from "../../components/filter.tsx";
import { Placeholder } from "../../components/states.tsx";
import { useWidth } from "../../components/use-width.ts";
import { count } from "../../format.ts";
import { standingOf, STANDINGS } from "../../looks.ts";
import { matcherOf } from "../../matcher.ts";
import { MapGrid } from "./map-grid.tsx";
import { layOut } from "./map-layout.ts";

const DENSITIES = [
  { value: "cards", label: "Cards" },
  { value: "squares", label: "Squares" },
] as const;
const MOST_AS_CARDS = 60;
/** The map's padding and its scroll bar. */
const INSET_PX = 42;

export function NodeMap({ view: { pools, nodeCount, at } }: { view: ClusterView }) {
  const [text, only, chosen, setParams] = [useParam("q"), useParam("only"), useParam("map"), useSetParams()];
  const density =
    DENSITIES.find(({ value }) => value === chosen)?.value ?? (nodeCount > MOST_AS_CARDS ? "squares" : "cards");
  const [frame, setFrame] = useState<HTMLDivElement | null>(null);
  const width = useWidth(frame);
  const groups = useMemo(
    () =>
      Map.groupBy(
        pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes)),
        (node): string => standingOf(node),
      ),
    [pools],
  );
  const rows = useMemo(() => {
    const matches = matcherOf(text);
    return layOut(
      pools,
      (node, pool, zone) =>
        (!only || standingOf(node) === only) &&
        matches([node.name, node.instanceType, node.spot && "spot", node.reason, pool, zone]),
      width - INSET_PX,
      density,
    );
  }, [pools, text, only, width, density]);

  const tools = (
    <>
      <Filter aria-label="Filter nodes" placeholder="Name, type, zone or reason" />
      <Segments label="Size of the nodes" options={DENSITIES} value={density} onChange={(map) => setParams({ map })} />
    </>
  );
  const clear = (
    <button className="button" onClick={() => setParams({ q: undefined, only: undefined })}>
      Clear the filters
    </button>
  );
  const isEmpty = rows.length === 0;
  return (
    <Card title="Nodes" note="By pool and zone" tools={tools} flush>
      <div ref={setFrame} className="map-key" role="group" aria-label="Show only">
        {Object.entries(STANDINGS).map(([name, { tone, label, icon: Icon }]) => (
          <button
            key={name}
            aria-pressed={only === name}
            onClick={() => setParams({ only: only === name ? undefined : name })}
          >
            <span className="square" data-tone={tone} data-standing={name}>
              {name !== "kept" && <Icon aria-hidden />}
            </span>
            {label} <strong className="figure">{count(groups.get(name)?.length ?? 0)}</strong>
          </button>
        ))}
      </div>
      {isEmpty && nodeCount > 0 && (
        <Placeholder title="No node matches" actions={clear}>
          Try fewer words, or another moment.
        </Placeholder>
      )}
      {isEmpty && nodeCount === 0 && (
        <Placeholder title="No nodes at this moment">
          Kerf launches them when pods are pending. Try a later time.
        </Placeholder>
      )}
      {!isEmpty && width > 0 && <MapGrid rows={rows} density={density} at={at} />}
    </Card>
  );
}
