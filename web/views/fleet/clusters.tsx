import { ArrowDown, ArrowUp, Eye, Snowflake, Unplug } from "lucide-react";
import { Link } from "react-router";
import { hasCost, hasFigures } from "../../../schemas/fleet/standing.ts";
import type { ClusterStatus } from "../../../schemas/fleet/status.ts";
import { useAt, useParam, useSetParams } from "../../address.ts";
import { useIsOld } from "../../api/fleet.ts";
import { Sparkline } from "../../charts/sparkline.tsx";
import { Badge } from "../../components/badge.tsx";
import { Gauge } from "../../components/figures.tsx";
import { Table, type Column } from "../../components/table.tsx";
import { count, monthly, percent, plural, price, share, signed, span, stamp, UNKNOWN } from "../../format.ts";
import { FRESHNESS } from "../../looks.ts";
import { pathsOf } from "../../paths.ts";
import { Troubles } from "./troubles.tsx";

export const labelsOf = ({ labels }: ClusterStatus) => Object.entries(labels).map(([key, value]) => `${key}=${value}`);

const ORDERS = new Map<string, (cluster: ClusterStatus) => number>([
  ["cost", ({ costPerHour }) => costPerHour],
  ["waste", ({ wastePerHour }) => wastePerHour],
  ["nodes", ({ nodes }) => nodes],
  [
    "trouble",
    ({ problems, sickNodes, alerts, blockedNodes, pendingPods }) =>
      problems.length * 1e12 + (sickNodes + alerts) * 1e8 + blockedNodes * 1e4 + pendingPods,
  ],
]);

function TwoLines({ children, under }: { children: string; under: string }) {
  return (
    <>
      <strong>{children}</strong>
      <div className="muted small">{under}</div>
    </>
  );
}

function Trend(cluster: ClusterStatus) {
  // A writer that has not yet listed its nodes reports no cost, and that is no rise.
  const costTrend = cluster.costTrend.slice(
    Math.max(
      0,
      cluster.costTrend.findIndex((cost) => cost > 0),
    ),
  );
  const [first = 0, last = 0] = [costTrend[0], costTrend.at(-1)];
  const change = costTrend.length > 1 ? share(last - first, first) : undefined;
  return (
    <div className="trend">
      <Sparkline values={costTrend} />
      <span className="muted small figure">
        {change !== undefined && signed(Math.round(change * 100) / 100, percent)}
      </span>
    </div>
  );
}

function Freshness({
  cluster: { freshness, heardAt },
  now,
  isOld,
}: {
  cluster: ClusterStatus;
  now: string;
  isOld: boolean;
}) {
  const isCutOff = isOld && freshness === "live";
  return (
    <>
      <Badge {...(isCutOff ? { tone: "bad", icon: Unplug, label: "Disconnected" } : FRESHNESS[freshness])} />
      <div className="muted small figure">
        {heardAt &&
          (freshness === "recorded" || isCutOff
            ? stamp(Date.parse(heardAt))
            : `${span(Date.parse(now) - Date.parse(heardAt))} ago`)}
      </div>
    </>
  );
}

export function ClusterTable({ clusters, now }: { clusters: readonly ClusterStatus[]; now: string }) {
  const [at, order = "cluster", setParams] = [useAt(), useParam("sort"), useSetParams()];
  const sizeOf = ORDERS.get(order) ?? (() => 0);
  const sortable = (name: string, key = name.toLowerCase()): Pick<Column<ClusterStatus>, "name" | "sort"> => {
    const [direction, Arrow] =
      key === "cluster" ? (["ascending", ArrowUp] as const) : (["descending", ArrowDown] as const);
    const control = (
      <button onClick={() => setParams({ sort: key })}>
        {name} {key === order && <Arrow aria-hidden />}
      </button>
    );
    return { name, sort: { direction: key === order ? direction : undefined, control } };
  };
  const isOld = useIsOld();
  const known = (cell: Column<ClusterStatus>["cell"]) => (cluster: ClusterStatus) => {
    if (!hasFigures(cluster)) return UNKNOWN;
    if (!isOld(cluster)) return cell(cluster);
    return (
      <div className="last-heard" title="The last that was heard">
        {cell(cluster)}
      </div>
    );
  };
  const priced = (cell: Column<ClusterStatus>["cell"]) =>
    known((cluster) => (hasCost(cluster) ? cell(cluster) : UNKNOWN));
  return (
    <Table
      label="Clusters"
      rows={clusters.toSorted((a, b) => sizeOf(b) - sizeOf(a) || a.name.localeCompare(b.name, "en", { numeric: true }))}
      first={25}
      keyOf={({ id }) => id}
      columns={[
        {
          ...sortable("Cluster"),
          kind: "wrap",
          width: "18%",
          cell: (cluster) => (
            <>
              <div className="row">
                <Link className="cluster-name" to={pathsOf(cluster.id, at).overview()}>
                  {cluster.name}
                </Link>
                {cluster.frozen && <Badge tone="accent" icon={Snowflake} label="Frozen" />}
                {cluster.mode === "observe" && <Badge icon={Eye} label="Observing" />}
              </div>
              <div className="muted small">{labelsOf(cluster).join(" · ")}</div>
            </>
          ),
        },
        {
          ...sortable("Cost"),
          kind: "figure",
          cell: priced(({ costPerHour, pricesEstimated }) => (
            <TwoLines under={`${monthly(costPerHour)}/mo`}>{`${price(costPerHour, pricesEstimated)}/h`}</TwoLines>
          )),
        },
        { name: "Trend, up to an hour", width: "15%", cell: priced(Trend) },
        {
          ...sortable("Underuse", "waste"),
          kind: "figure",
          cell: priced(({ wastePerHour, costPerHour, pricesEstimated }) => (
            <TwoLines
              under={percent(share(wastePerHour, costPerHour) ?? 0)}
            >{`${price(wastePerHour, pricesEstimated)}/h`}</TwoLines>
          )),
        },
        {
          ...sortable("Nodes"),
          kind: "figure",
          cell: known(({ nodes, pods }) => <TwoLines under={plural(pods, "pod")}>{count(nodes)}</TwoLines>),
        },
        {
          name: "Requested",
          width: "14%",
          cell: known(({ utilization }) => (
            <>
              <Gauge label="CPU" share={utilization.cpu} />
              <Gauge label="Mem" share={utilization.memory} />
            </>
          )),
        },
        {
          ...sortable("Trouble"),
          width: "22%",
          cell: (cluster) => <Troubles cluster={cluster} isOld={isOld(cluster)} />,
        },
        {
          name: "Freshness",
          cell: (cluster) => <Freshness cluster={cluster} now={now} isOld={isOld(cluster)} />,
        },
      ]}
    />
  );
}
