import { useMemo, useState } from "react";
import { Link } from "react-router";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import type { Waste } from "../../../schemas/waste.ts";
import { useParam, usePaths, useSetParams } from "../../address.ts";
import { Card } from "../../components/card.tsx";
import { Segments } from "../../components/controls.tsx";
import { Filter } from "../../components/filter.tsx";
import { Placeholder } from "../../components/states.tsx";
import { useWidth } from "../../components/use-width.ts";
import { matcherOf } from "../../matcher.ts";
import { MapGrid } from "./map-grid.tsx";
import { MapKey } from "./map-key.tsx";
import { layOut } from "./map-layout.ts";
import { groupsOf, textsOf } from "./tiles.ts";

const DENSITIES = [
  { value: "cards", label: "Cards" },
  { value: "squares", label: "Squares" },
] as const;
const MOST_AS_CARDS = 60;
/** The map's padding and its scroll bar. */
const INSET_PX = 42;

export function NodeMap({ view: { pools, nodeCount, at }, waste }: { view: ClusterView; waste: Waste | undefined }) {
  const [text, only, chosen, setParams] = [useParam("q"), useParam("only"), useParam("map"), useSetParams()];
  const density =
    DENSITIES.find(({ value }) => value === chosen)?.value ?? (nodeCount > MOST_AS_CARDS ? "squares" : "cards");
  const [frame, setFrame] = useState<HTMLDivElement | null>(null);
  const [width, paths] = [useWidth(frame), usePaths()];
  // A verdict names one of the things that hold a node, and the trial may have put it down to another.
  const blamed = useMemo(
    () => new Map(waste?.blockers.flatMap(({ title, nodes }) => nodes.map(({ name }) => [name, title] as const))),
    [waste],
  );
  const rows = useMemo(() => {
    const matches = matcherOf(text);
    return layOut(
      pools,
      (node, pool, zone) =>
        (!only || groupsOf(node).includes(only)) &&
        (!text || matches([...textsOf(node), blamed.get(node.name), pool, zone])),
      width - INSET_PX,
      density,
    );
  }, [pools, blamed, text, only, width, density]);

  const tools = (
    <>
      <Filter aria-label="Filter nodes" placeholder="Name, type, zone, reason or PDB" />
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
      <div ref={setFrame}>
        <MapKey pools={pools} />
      </div>
      {isEmpty && nodeCount > 0 && (
        <Placeholder title="No node matches" actions={clear}>
          Try fewer words, or another moment.{" "}
          {text && <Link to={paths.workloads({ q: text })}>Search the workloads</Link>}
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
