import { QueryCache, QueryClient, useInfiniteQuery, useQuery, type QueryKey } from "@tanstack/react-query";
import type { RecordPage } from "../../schemas/api/audit.ts";
import type { RequestOf } from "../../schemas/api/routes.ts";
import type { FleetStatus } from "../../schemas/fleet/status.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import type { WhatIfRequest } from "../../schemas/what-if.ts";
import { useAt, useClusterId } from "../address.ts";
import { hasCode, request } from "./client.ts";

const REFRESH_MS = 2 * SECOND;

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // The browser's idea of being offline says nothing about a server on loopback.
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 2 && hasCode(error, "Busy"),
      staleTime: SECOND,
      gcTime: MINUTE / 2,
      refetchOnWindowFocus: false,
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error) {
      if (hasCode(error, "Unauthorized")) void queryClient.invalidateQueries({ queryKey: ["session"] });
    },
  }),
});

/** Keeps one thing on show while another moment of it loads, but never shows it under another's name. */
export function keyed(subject: QueryKey, moment: unknown) {
  return {
    queryKey: [subject, moment],
    placeholderData: <T>(previous: T | undefined, query: { queryKey: QueryKey } | undefined) =>
      JSON.stringify(query?.queryKey[0]) === JSON.stringify(subject) ? previous : undefined,
  };
}

export const useSession = () =>
  useQuery({
    queryKey: ["session"],
    queryFn: ({ signal }) => request("GET /api/session", { signal }),
    staleTime: Infinity,
    refetchInterval: ({ state }) => state.error !== null && REFRESH_MS,
  });

/** The stream keeps this one fresh. */
export const liveStatus = {
  queryKey: ["status"],
  queryFn: ({ signal }: { signal: AbortSignal }) => request("GET /api/status", { signal }),
  staleTime: Infinity,
};
export const useLiveStatus = () => useQuery(liveStatus);

/** The fleet's present row for the cluster in the URL. */
export function useClusterStatus() {
  const cluster = useClusterId();
  const select = ({ clusters }: FleetStatus) =>
    clusters.find(({ id }) => id === cluster) ?? clusters.find(({ name }) => name === cluster);
  return useQuery({ ...liveStatus, select }).data;
}

/** `every` refreshes a view only while it can change. */
function useScope() {
  const [cluster, at] = [useClusterId(), useAt()];
  const select = ({ clusters }: FleetStatus) =>
    clusters.some(({ id, name, freshness }) => freshness === "live" && [id, name].includes(cluster));
  const grows = useQuery({ ...liveStatus, select }).data === true;
  return { cluster, at, grows, params: { cluster }, every: (ms: number) => grows && at === undefined && ms };
}

export function useCluster({ follow = true } = {}) {
  const { cluster, at, params, every } = useScope();
  return useQuery({
    ...keyed(["cluster", cluster], at),
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster", { params, query: { at }, signal }),
    // A large cluster is dearer to ask for: a millisecond more for each node.
    refetchInterval: ({ state }) => follow && every(REFRESH_MS + (state.data?.nodeCount ?? 0)),
  });
}

/**
 * The report of `kerf waste`, by namespace or by a label. It follows the view at its own, slower pace. A trial that has
 * failed may have run for minutes, so only one that found the server busy is asked for again.
 */
export function useWaste(view: { at: string }, label?: string) {
  const { cluster, at, params } = useScope();
  const by = label === undefined ? "namespace" : `label=${label}`;
  return useQuery({
    queryKey: ["waste", cluster, at, by],
    queryFn: ({ signal }) =>
      request("GET /api/clusters/:cluster/waste", { params, query: { at, by, since: "-0s" }, signal }),
    refetchInterval: ({ state: { data, error } }) =>
      (error ? hasCode(error, "Busy") : data !== undefined && Date.parse(data.at) < Date.parse(view.at)) &&
      2 * REFRESH_MS + 10 * (data?.usage.nodes ?? 0),
  });
}

export function useSeries(query: RequestOf<"series">["query"]) {
  const { cluster, params, grows } = useScope();
  return useQuery({
    ...keyed(["series", cluster], query),
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster/series", { params, query, signal }),
    refetchInterval: ({ state }) => (state.data?.partial ? SECOND : grows && !query.until && 2 * REFRESH_MS),
  });
}

export function useStory(name: string) {
  const { cluster, at, params, every } = useScope();
  return useQuery({
    ...keyed(["story", cluster, name], at),
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster/explain", { params, query: { name, at }, signal }),
    refetchInterval: ({ state }) => !state.data?.gone && !hasCode(state.error, "NotFound") && every(2 * REFRESH_MS),
  });
}

export function useWorkloads(q: string | undefined) {
  const { cluster, at, params, every } = useScope();
  return useQuery({
    ...keyed(["workloads", cluster], [q, at]),
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster/workloads", { params, query: { q, at }, signal }),
    refetchInterval: () => every(5 * REFRESH_MS),
  });
}

export function useDecision(command: string) {
  const { cluster, at, every } = useScope();
  return useQuery({
    ...keyed(["decision", cluster, command], at),
    queryFn: ({ signal }) =>
      request("GET /api/clusters/:cluster/decisions/:command", { params: { cluster, command }, query: { at }, signal }),
    refetchInterval: ({ state }) => state.data?.status === "running" && every(2 * REFRESH_MS),
  });
}

export function useSettings() {
  const { cluster, at, params } = useScope();
  return useQuery({
    ...keyed(["settings", cluster], at),
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster/settings", { params, query: { at }, signal }),
  });
}

/** It changes nothing, so it is a query: a link to a what-if runs it. */
export function useWhatIf(body: WhatIfRequest, enabled: boolean) {
  const cluster = useClusterId();
  return useQuery({
    // A change of key drops the request, so one that is no longer wanted stops on the server too.
    queryKey: ["what-if", cluster, enabled && body],
    queryFn: ({ signal }) => request("POST /api/clusters/:cluster/what-if", { params: { cluster }, body, signal }),
    enabled,
    staleTime: Infinity,
    gcTime: 10 * MINUTE,
  });
}

export function useRecords(filter: RequestOf<"records">["query"]) {
  const { cluster, at, params } = useScope();
  return useInfiniteQuery({
    ...keyed(["records", cluster], [filter, at]),
    queryFn: ({ signal, pageParam: before }): Promise<RecordPage> =>
      request("GET /api/clusters/:cluster/records", {
        params,
        query: { ...filter, until: at, before, limit: 50 },
        signal,
      }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ next }) => next,
  });
}

/** Each page of records names the types, so this is only for a search that has failed. */
export function useRecordTypes(enabled: boolean) {
  const { cluster, params } = useScope();
  return useQuery({
    queryKey: ["record types", cluster],
    queryFn: ({ signal }) =>
      request("GET /api/clusters/:cluster/records", { params, query: { since: "-0s", limit: 1 }, signal }),
    enabled,
    staleTime: Infinity,
  }).data?.types;
}

export function useRecord(seq: number) {
  const cluster = useClusterId();
  return useQuery({
    queryKey: ["record", cluster, seq],
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster/records/:seq", { params: { cluster, seq }, signal }),
    staleTime: Infinity,
  });
}

export function useVerification() {
  const cluster = useClusterId();
  return useQuery({
    queryKey: ["verify", cluster],
    queryFn: ({ signal }) => request("GET /api/clusters/:cluster/verify", { params: { cluster }, signal }),
    staleTime: 5 * MINUTE,
    gcTime: 5 * MINUTE,
  });
}
