/** All that a view shows is chosen by its URL, so any view can be pasted into a ticket. */
import { useMemo } from "react";
import { useNavigate, useParams, useSearchParams } from "react-router";
import { formatTime, wholeSeconds } from "../schemas/values/time.ts";
import { pathsOf, queryOf, type Values } from "./paths.ts";

export function useParam(name: string): string | undefined {
  const [query] = useSearchParams();
  return query.get(name) || undefined;
}

/** Changes some of the query. Typing and dragging replace the entry in the history, and `push` adds one. */
export function useSetParams() {
  const navigate = useNavigate();
  return (values: Values, { push = false, hash = location.hash } = {}) =>
    void navigate(
      { pathname: location.pathname, search: queryOf(values, location.search), hash },
      { replace: !push, preventScrollReset: true },
    );
}

/** The moment that the page is rewound to, as the server takes it. Undefined is live. */
export const useAt = () => useParam("at");

/** Rewinding from live adds an entry in the history, so that Back returns to live. */
export function useRewind() {
  const setParams = useSetParams();
  const isLive = useAt() === undefined;
  return (ms: number | undefined) =>
    setParams(
      { at: ms === undefined ? undefined : formatTime(wholeSeconds(ms)) },
      { push: isLive !== (ms === undefined) },
    );
}

export const useClusterId = (): string => useParams().cluster ?? "";

export function usePaths() {
  const [cluster, at] = [useClusterId(), useAt()];
  return useMemo(() => pathsOf(cluster, at), [cluster, at]);
}
