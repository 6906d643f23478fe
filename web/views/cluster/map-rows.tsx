import { TriangleAlert } from "lucide-react";
import { memo } from "react";
import { Link } from "react-router";
import type { NodeMark, NodeTile } from "../../../schemas/api/cluster.ts";
import { hasCost } from "../../../schemas/fleet/standing.ts";
import { Badge } from "../../components/badge.tsx";
import { Gauge } from "../../components/figures.tsx";
import { count, plural, price, shortName, span, words } from "../../format.ts";
import { standingOf, STANDINGS } from "../../looks.ts";
import type { Paths } from "../../paths.ts";
import type { Density, MapRow } from "./map-layout.ts";
import { describeNode, MARKS } from "./tiles.ts";

function Mark({ mark }: { mark: NodeMark }) {
  const { icon: Icon, label } = MARKS[mark];
  return <Icon role="img" aria-label={label} />;
}

function CardFace({ node, at }: { node: NodeTile; at: string }) {
  const { icon: Icon, label } = STANDINGS[standingOf(node)];
  return (
    <>
      <span className="spread">
        <strong className="clip">{shortName(node.name)}</strong>
        <span className="muted figure">{plural(node.pods, "pod")}</span>
      </span>
      <span className="spread muted">
        <span className="clip">
          {node.instanceType} {node.spot && "spot"}
        </span>
        <span className="figure">{price(node.pricePerHour, node.priceEstimated)}</span>
      </span>
      <Gauge label="CPU" share={node.cpu / 100} />
      <Gauge label="Mem" share={node.memory / 100} />
      <span className="spread">
        <span className="toned clip">
          <Icon role="img" aria-label={label} /> {words(node.reason)}
          {node.until && ` · ${span(Date.parse(node.until) - Date.parse(at))}`}
        </span>
        <span className="node-marks">
          {node.marks?.map((mark) => (
            <Mark key={mark} mark={mark} />
          ))}
        </span>
      </span>
    </>
  );
}

interface RowProps {
  row: MapRow;
  density: Density;
  at: string;
  paths: Paths;
  /** The one node that Tab stops at, if it is in this row. */
  current: string | undefined;
}

/** Tiles are plain links, and the map routes their clicks: a thousand router links would each redraw on any move. */
export const Row = memo(function Row({ row, density, at, paths, current }: RowProps) {
  if (row.kind === "pool") {
    const { name, nodes, costPerHour, problem, zones } = row.pool;
    const isEstimate = zones.some((zone) => zone.nodes.some(({ priceEstimated }) => priceEstimated));
    const unpricedNodes = zones.flatMap((zone) => zone.nodes).filter((node) => node.pricePerHour === undefined).length;
    const cost = hasCost({ costPerHour, unpricedNodes }) ? costPerHour : undefined;
    return (
      <div className="map-pool">
        <h3 className="clip">{name ? <Link to={paths.pool(name)}>{name}</Link> : "In no NodePool"}</h3>
        <span className="muted small figure">
          {plural(nodes, "node")} · {price(cost, isEstimate)}/h
        </span>
        {problem && <Badge tone="warn" icon={TriangleAlert} label={problem} />}
      </div>
    );
  }
  const columns = { gridTemplateColumns: `repeat(${row.columns}, minmax(0, 1fr))` };
  if (row.kind === "zones")
    return (
      <div className="map-band muted small" style={columns}>
        {row.zones.map(({ name, nodes }) => (
          <span key={name} className="clip">
            {name || "Zone unknown"} · {count(nodes.length)}
          </span>
        ))}
      </div>
    );
  return (
    <div className="map-band" style={columns}>
      {row.cells.map((nodes, zone) => (
        <div key={zone} className="map-cell" style={{ gridTemplateColumns: `repeat(${row.perZone}, minmax(0, 1fr))` }}>
          {nodes.map((node) => {
            const standing = standingOf(node);
            const { tone, icon: Icon } = STANDINGS[standing];
            const link = {
              href: paths.node(node.name),
              tabIndex: node.name === current ? 0 : -1,
              "data-node": node.name,
              "data-tone": tone,
              "data-standing": standing,
            };
            const full = Math.min(100, Math.max(node.cpu, node.memory));
            return density === "cards" ? (
              <a key={node.name} className="node-card" {...link}>
                <CardFace node={node} at={at} />
              </a>
            ) : (
              <a
                key={node.name}
                className="square"
                aria-label={describeNode(node)}
                style={{ backgroundSize: `100% ${full}%` }}
                {...link}
              >
                {standing === "kept" ? node.marks?.[0] && <Mark mark={node.marks[0]} /> : <Icon aria-hidden />}
              </a>
            );
          })}
        </div>
      ))}
    </div>
  );
});
