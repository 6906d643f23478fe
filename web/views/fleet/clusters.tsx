import {
  ArrowDown,
  ArrowUp,
  Bell,
  Check,
  Clock,
  Eye,
  HeartPulse,
  Lock,
  LogOut,
  Snowflake,
  TriangleAlert,
} from "lucide-react";
import { Link } from "react-router";
import type { ClusterStatus } from "../../../schemas/fleet/status.ts";
import { isBlock } from "../../../schemas/reasons/bearings.ts";
import { useAt, useParam, useSetParams } from "../../address.ts";
import { Sparkline } from "../../charts/sparkline.tsx";
import { Badge, type Look } from "../../components/badge.tsx";
import { Gauge } from "../../components/figures.tsx";
import { PROBLEM_TITLES } from "../../components/problem.tsx";
import { Table, type Column } from "../../components/table.tsx";
import { count, monthly, percent, plural, price, share, signed, span, stamp, UNKNOWN } from "../../format.ts";
import { FRESHNESS } from "../../looks.ts";
import { pathsOf } from "../../paths.ts";

export const labelsOf = ({ labels }: ClusterStatus) => Object.entries(labels).map(([key, value]) => `${key}=${value}`);

/** Gravest first. `only` is the filter of the cluster's map that shows it. */
function troublesOf(cluster: ClusterStatus): (Look & { only?: string })[] {
  const { sickNodes, alerts, pendingPods, disruptions, blockers, problems } = cluster;
  const blocked = blockers.filter(({ reason }) => isBlock(reason)).reduce((sum, { nodes }) => sum + nodes, 0);
  const kinds = new Set(problems.map(({ kind }) => kind).filter((kind) => kind !== "Silent"));
  const counted = [
    [sickNodes, { tone: "bad", icon: HeartPulse, label: `${count(sickNodes)} sick`, only: "sick" }],
    [alerts, { tone: "bad", icon: Bell, label: plural(alerts, "alert") }],
    [blocked, { tone: "warn", icon: Lock, label: `${count(blocked)} blocked`, only: "blocked" }],
    [pendingPods, { tone: "accent", icon: Clock, label: `${count(pendingPods)} pending` }],
    [disruptions, { tone: "past", icon: LogOut, label: `${count(disruptions)} leaving` }],
  ] as const;
  return [
    ...[...kinds].map((kind): Look => ({ tone: "bad", icon: TriangleAlert, label: PROBLEM_TITLES[kind] })),
    ...counted.flatMap(([amount, look]) => (amount > 0 ? look : [])),
  ];
}

const ORDERS = new Map<string, (cluster: ClusterStatus) => number>([
  ["cost", ({ costPerHour }) => costPerHour],
  ["waste", ({ wastePerHour }) => wastePerHour],
  ["nodes", ({ nodes }) => nodes],
  [
    "trouble",
    ({ problems, sickNodes, alerts, pendingPods }) => problems.length * 1e9 + (sickNodes + alerts) * 1e4 + pendingPods,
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

export function ClusterTable({ clusters, now }: { clusters: readonly ClusterStatus[]; now: string }) {
  const [at, order = "cluster", setParams] = [useAt(), useParam("sort"), useSetParams()];
  const sizeOf = ORDERS.get(order) ?? (() => 0);
  const sortable = (name: string): Pick<Column<ClusterStatus>, "name" | "sort"> => {
    const key = name.toLowerCase();
    const [direction, Arrow] =
      key === "cluster" ? (["ascending", ArrowUp] as const) : (["descending", ArrowDown] as const);
    const control = (
      <button onClick={() => setParams({ sort: key })}>
        {name} {key === order && <Arrow aria-hidden />}
      </button>
    );
    return { name, sort: { direction: key === order ? direction : undefined, control } };
  };
  // An unreadable cluster's zeros are not figures.
  const known = (cell: Column<ClusterStatus>["cell"]) => (cluster: ClusterStatus) =>
    cluster.freshness === "unreadable" ? UNKNOWN : cell(cluster);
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
          cell: known(({ costPerHour, pricesEstimated }) => (
            <TwoLines under={`${monthly(costPerHour)}/mo`}>{`${price(costPerHour, pricesEstimated)}/h`}</TwoLines>
          )),
        },
        { name: "Trend, up to an hour", width: "15%", cell: known(Trend) },
        {
          ...sortable("Waste"),
          kind: "figure",
          cell: known(({ wastePerHour, costPerHour, pricesEstimated }) => (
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
          cell(cluster) {
            const troubles = troublesOf(cluster);
            if (troubles.length === 0)
              return (
                <span className="muted">
                  <Check aria-hidden /> None
                </span>
              );
            return (
              <div className="row troubles">
                {troubles.map(({ only, ...look }) => (
                  <Link key={look.label} to={pathsOf(cluster.id, at).overview({ only })}>
                    <Badge {...look} />
                  </Link>
                ))}
              </div>
            );
          },
        },
        {
          name: "Freshness",
          cell: ({ freshness, heardAt }) => (
            <>
              <Badge {...FRESHNESS[freshness]} />
              <div className="muted small figure">
                {heardAt &&
                  (freshness === "recorded"
                    ? stamp(Date.parse(heardAt))
                    : `${span(Date.parse(now) - Date.parse(heardAt))} ago`)}
              </div>
            </>
          ),
        },
      ]}
    />
  );
}
