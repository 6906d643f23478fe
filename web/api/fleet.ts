import { keepPreviousData, useMutation, useQueries, useQuery } from "@tanstack/react-query";
import type { ClusterStatus } from "../../schemas/fleet/status.ts";
import { formatTime, HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { standingOf } from "../looks.ts";
import { request, RequestError } from "./client.ts";
import { liveStatus, queryClient, useLiveStatus, useSession } from "./queries.ts";

/** The hub keeps no past, so a rewound fleet is read from each cluster's own log. This many at most. */
export const MOST_REWOUND = 12;
/** The slider begins where the oldest of this many logs does. */
const LOGS_SAMPLED = 3;
export const MOST_CHANGES = 500;
/** A form is sent for a dry run only once typing rests. */
const REST_MS = 200;

export function useFleetSpan(clusters: readonly ClusterStatus[]) {
  const sampled = clusters.filter(({ freshness }) => freshness !== "unreadable").slice(0, LOGS_SAMPLED);
  const answers = useQueries({
    queries: sampled.map(({ id: cluster }) => ({
      queryKey: ["span", cluster],
      queryFn: ({ signal }: { signal: AbortSignal }) =>
        request("GET /api/clusters/:cluster/series", {
          params: { cluster },
          query: { since: "-1s", points: 2 },
          signal,
        }),
      staleTime: HOUR,
      gcTime: HOUR,
    })),
  });
  const spans = answers.flatMap(({ data }) => data?.span ?? []);
  const times = [
    ...spans.flatMap(({ first, last }) => [first, last]),
    ...clusters.flatMap(({ heardAt }) => heardAt ?? []),
  ].map(Date.parse);
  return {
    covered: spans.length > 0 && { first: formatTime(Math.min(...times)), last: formatTime(Math.max(...times)) },
    isLoading: answers.some(({ isLoading }) => isLoading),
  };
}

async function readPast(now: ClusterStatus, at: string, signal: AbortSignal): Promise<ClusterStatus> {
  const params = { cluster: now.id };
  const view = await request("GET /api/clusters/:cluster", { params, query: { at }, signal });
  const since = formatTime(Date.parse(view.at) - HOUR);
  const { points } = await request("GET /api/clusters/:cluster/series", {
    params,
    query: { since, until: view.at, points: 30 },
    signal,
  });
  const { costPerHour, unpricedNodes, wastePerHour, pricesEstimated, mode, requested, allocatable } = view;
  const nodes = view.pools.flatMap(({ zones }) => zones.flatMap(({ nodes }) => nodes));
  return {
    ...now,
    mode,
    costPerHour,
    unpricedNodes,
    wastePerHour,
    pricesEstimated,
    freshness: "recorded",
    heardAt: view.at,
    costTrend: points.map(({ costPerHour }) => costPerHour),
    utilization: {
      cpu: requested.cpuMillis / (allocatable.cpuMillis || 1),
      memory: requested.memoryBytes / (allocatable.memoryBytes || 1),
    },
    nodes: view.nodeCount,
    pods: view.podCount,
    pendingPods: view.pendingPodCount,
    sickNodes: nodes.filter(({ phase }) => phase === "sick").length,
    disruptions: nodes.filter(({ phase }) => phase === "leaving").length,
    launches: nodes.filter(({ phase }) => phase === "launching").length,
    blockedNodes: nodes.filter((node) => standingOf(node) === "blocked").length,
    blockers: [],
    alerts: view.alertCount,
    frozen: false,
    permits: { held: 0, wanted: 0 },
    problems: [],
  };
}

/** The clusters as they were, and why any could not be read. One log is open at a time. */
export function usePastClusters(clusters: readonly ClusterStatus[], at: string) {
  return useQuery({
    queryKey: ["past", clusters.map(({ id }) => id), at],
    async queryFn({ signal }) {
      const past = { clusters: [] as ClusterStatus[], missing: [] as { cluster: ClusterStatus; error: Error }[] };
      for (const cluster of clusters) {
        try {
          past.clusters.push(await readPast(cluster, at, signal));
        } catch (error) {
          if (!(error instanceof RequestError) || error.code === "Unreachable") throw error;
          past.missing.push({ cluster, error });
        }
      }
      return past;
    },
    placeholderData: keepPreviousData,
    staleTime: MINUTE,
  });
}

export const useChanges = () =>
  useQuery({
    queryKey: ["changes"],
    queryFn: ({ signal }) => request("GET /api/changes", { query: { limit: MOST_CHANGES }, signal }),
    refetchInterval: ({ state }) => !state.error && 10 * SECOND,
  });

/** Whether a cluster may have changed since its figures: it is silent, or the hub is. */
export function useIsOld(): (cluster: ClusterStatus) => boolean {
  const { isError } = useLiveStatus();
  return ({ freshness }) => freshness === "silent" || (freshness === "live" && isError);
}

export function useCanWrite(): boolean {
  const [session, status] = [useSession().data, useLiveStatus().data];
  return session?.canWrite === true && status?.hub.role === "writer";
}

/** What the hub would make of `body`. Typing on withdraws the question. */
export const useDryRun = <T>(body: unknown, ask: (signal: AbortSignal) => Promise<T>) =>
  useQuery({
    queryKey: ["dry run", body],
    async queryFn({ signal }) {
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
      return ask(signal);
    },
    gcTime: 0,
  });

/** A change to the fleet. It is done once the page shows it. */
export const useChange = (change: (form: FormData) => Promise<unknown>) =>
  useMutation({
    mutationFn: change,
    onSuccess: () =>
      Promise.all([liveStatus.queryKey, ["changes"]].map((queryKey) => queryClient.invalidateQueries({ queryKey }))),
  });
