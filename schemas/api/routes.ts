import type { z } from "zod";
import { Waste } from "../waste.ts";
import { WhatIf, WhatIfRequest } from "../what-if.ts";
import { RecordDetail, RecordPage, RecordParameters, RecordsQuery, Verification } from "./audit.ts";
import { AtQuery, ClusterView, Series, SeriesQuery, WasteQuery } from "./cluster.ts";
import { ClusterParameters, Session } from "./common.ts";
import { DecisionParameters, DecisionView, ExplainQuery, Story, Workloads, WorkloadsQuery } from "./explanations.ts";
import { FLEET_ROUTES, STREAM_ROUTE } from "./fleet.ts";
import type { Route } from "./route.ts";
import { PoolSettings } from "./settings.ts";

const ofCluster = { method: "GET", access: "read", params: ClusterParameters } as const;

/** Those that are answered from a cluster's own log. */
export const CLUSTER_ROUTES = {
  cluster: {
    ...ofCluster,
    path: "/api/clusters/:cluster",
    summary: "A cluster now or at any time: its nodes, their verdicts, blockers and pending pods",
    query: AtQuery,
    response: ClusterView,
  },
  series: {
    ...ofCluster,
    path: "/api/clusters/:cluster/series",
    summary: "Cost, capacity and requests over time, and the disruptions",
    query: SeriesQuery,
    response: Series,
  },
  explain: {
    ...ofCluster,
    path: "/api/clusters/:cluster/explain",
    summary: "Why a node, pod, workload or pool is where it is, and its life so far",
    query: ExplainQuery,
    response: Story,
  },
  workloads: {
    ...ofCluster,
    path: "/api/clusters/:cluster/workloads",
    summary: "Searches the Deployments, StatefulSets, Jobs and CronJobs, and says what each costs",
    query: WorkloadsQuery,
    response: Workloads,
  },
  decision: {
    ...ofCluster,
    path: "/api/clusters/:cluster/decisions/:command",
    summary: "A command that removes or launches nodes, and what came of it",
    params: DecisionParameters,
    query: AtQuery,
    response: DecisionView,
  },
  settings: {
    ...ofCluster,
    path: "/api/clusters/:cluster/settings",
    summary: "The settings of each NodePool that a what-if most often changes",
    query: AtQuery,
    response: PoolSettings,
  },
  waste: {
    ...ofCluster,
    path: "/api/clusters/:cluster/waste",
    summary: "What lifting each blocker would save, by a trial repack as in kerf waste, and each team's share",
    query: WasteQuery,
    response: Waste,
  },
  whatIf: {
    ...ofCluster,
    method: "POST",
    path: "/api/clusters/:cluster/what-if",
    summary: "The recorded workload under other settings, beside the baseline. It changes nothing",
    body: WhatIfRequest,
    response: WhatIf,
  },
  records: {
    ...ofCluster,
    path: "/api/clusters/:cluster/records",
    summary: "Searches the audit trail",
    query: RecordsQuery,
    response: RecordPage,
  },
  record: {
    ...ofCluster,
    path: "/api/clusters/:cluster/records/:seq",
    summary: "One record, whole",
    params: RecordParameters,
    response: RecordDetail,
  },
  verify: {
    ...ofCluster,
    path: "/api/clusters/:cluster/verify",
    summary: "Checks the hash chain of every record kept",
    response: Verification,
  },
} as const satisfies Record<string, Route>;

export const ROUTES = {
  session: {
    method: "GET",
    path: "/api/session",
    summary: "What the caller may do",
    access: "open",
    response: Session,
  },
  stream: STREAM_ROUTE,
  ...FLEET_ROUTES,
  ...CLUSTER_ROUTES,
} as const satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;
export type FleetRouteName = keyof typeof FLEET_ROUTES;
export type ClusterRouteName = keyof typeof CLUSTER_ROUTES;

type Part<R, Key extends string> = R extends Record<Key, infer Schema> ? z.output<Schema> : unknown;

/** A route's path parameters, query and body. */
export interface RequestOf<Name extends RouteName> {
  params: Part<(typeof ROUTES)[Name], "params">;
  query: Part<(typeof ROUTES)[Name], "query">;
  body: Part<(typeof ROUTES)[Name], "body">;
}
export type ResponseOf<Name extends RouteName> = z.output<(typeof ROUTES)[Name]["response"]>;

type Values = Readonly<Record<string, string | number | undefined>>;

/** The path and query of a request. */
export function urlOf(name: RouteName, params: Values = {}, query: Values = {}): string {
  const path = ROUTES[name].path.replace(/:(\w+)/g, (_, key: string) => encodeURIComponent(params[key] ?? ""));
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : `${key}=${encodeURIComponent(value)}`,
  );
  return pairs.length > 0 ? `${path}?${pairs.join("&")}` : path;
}
