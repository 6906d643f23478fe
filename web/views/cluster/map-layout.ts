import type { NodeTile, PoolView } from "../../../schemas/api/cluster.ts";

export type Density = "cards" | "squares";

/** In pixels, with the gap. A card grows to fill its zone. */
const TILE = { cards: { width: 176, height: 112 }, squares: { width: 27, height: 27 } };
const ZONE_GAP = 16;
/** Further zones go below. */
const NARROWEST_ZONE = 170;

/** The map as rows of known height, so that only those in sight need be drawn. */
export type MapRow = { key: string; height: number } & (
  | { kind: "pool"; pool: PoolView }
  | { kind: "zones"; columns: number; zones: PoolView["zones"] }
  | { kind: "nodes"; columns: number; perZone: number; cells: NodeTile[][] }
);

function chunks<T>(all: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(all.length / size) }, (_, at) => all.slice(at * size, (at + 1) * size));
}

function bandRows(key: string, zones: PoolView["zones"], columns: number, width: number, density: Density): MapRow[] {
  const tile = TILE[density];
  const perZone = Math.max(1, Math.floor((width - ZONE_GAP * (columns - 1)) / columns / tile.width));
  const lines = zones.map(({ nodes }) => chunks(nodes, perZone));
  const rows = Array.from({ length: Math.max(...lines.map(({ length }) => length)) }, (_, at): MapRow => ({
    key: `${key}/${at}`,
    kind: "nodes",
    height: tile.height,
    columns,
    perZone,
    cells: lines.map((line) => line[at] ?? []),
  }));
  return [{ key, kind: "zones", height: 24, columns, zones }, ...rows];
}

/** Each pool's zones side by side, with the nodes that pass a filter. */
export function layOut(
  pools: readonly PoolView[],
  passes: (node: NodeTile, pool: string, zone: string) => boolean,
  width: number,
  density: Density,
): MapRow[] {
  const mostZones = Math.max(...pools.map(({ zones }) => zones.length));
  const columns = Math.max(1, Math.min(mostZones, Math.floor((width + ZONE_GAP) / (NARROWEST_ZONE + ZONE_GAP))));
  return pools.flatMap((pool, poolAt): MapRow[] => {
    const zones = pool.zones
      .map(({ name, nodes }) => ({ name, nodes: nodes.filter((node) => passes(node, pool.name, name)) }))
      .filter(({ nodes }) => nodes.length > 0);
    if (zones.length === 0 && pool.problem === undefined) return [];
    return [
      { key: `${poolAt}`, kind: "pool", height: 38, pool },
      ...chunks(zones, columns).flatMap((band, at) => bandRows(`${poolAt}/${at}`, band, columns, width, density)),
    ];
  });
}

export interface Place {
  node: NodeTile;
  row: number;
  /** From 0 at the map's left to 1 at its right. */
  x: number;
}

/** Every node, in reading order. */
export function placesOf(rows: readonly MapRow[]): Place[] {
  return rows.flatMap((line, row) =>
    line.kind === "nodes"
      ? line.cells.flatMap((cell, zone) =>
          cell.map((node, at) => ({ node, row, x: (zone + (at + 0.5) / line.perZone) / line.columns })),
        )
      : [],
  );
}

/** Where a key leads from the place at an index. Undefined for any other key, and at an edge. */
export function placeAfter(key: string, places: readonly Place[], index: number): Place | undefined {
  const from = places[index];
  if (!from) return undefined;
  const nearestIn = (next: Place | undefined) =>
    places.filter(({ row }) => row === next?.row).sort((a, b) => Math.abs(a.x - from.x) - Math.abs(b.x - from.x))[0];
  switch (key) {
    case "ArrowLeft":
      return places[index - 1];
    case "ArrowRight":
      return places[index + 1];
    case "ArrowUp":
      return nearestIn(places.findLast(({ row }) => row < from.row));
    case "ArrowDown":
      return nearestIn(places.find(({ row }) => row > from.row));
    case "Home":
      return places[0];
    case "End":
      return places.at(-1);
    default:
      return undefined;
  }
}
