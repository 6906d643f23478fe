import { useQuery } from "@tanstack/react-query";
import { EventSource } from "eventsource";
import { useEffect, useState, useSyncExternalStore } from "react";
import { SECOND } from "../../schemas/values/time.ts";
import { credentials, hasCode } from "./client.ts";
import { liveStatus, queryClient } from "./queries.ts";
import { token } from "./token.ts";

const POLL_MS = 2 * SECOND;
/** A connection can die without a word, as when a laptop sleeps. Each event puts this check off. */
const QUIET_MS = 15 * SECOND;

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** Keeps the fleet's status fresh: by the stream, or by asking while that is down. */
export function useFollowedStatus() {
  const [isStreaming, setStreaming] = useState(false);
  const status = useQuery({ ...liveStatus, refetchInterval: isStreaming ? QUIET_MS : POLL_MS });
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const bearer = token.useValue();
  const isReachable = status.isSuccess;

  useEffect(() => {
    // A browser has six connections to a host for all of its tabs, so a hidden tab gives its own up.
    if (!isVisible || !isReachable) return undefined;
    // The browser's own EventSource cannot send a token.
    const source = new EventSource("/api/stream", {
      fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, ...credentials() } }),
    });
    source.addEventListener("status", ({ data }: MessageEvent<string>) => {
      queryClient.setQueryData(liveStatus.queryKey, JSON.parse(data));
      setStreaming(true);
    });
    source.addEventListener("error", () => setStreaming(false));
    return () => {
      source.close();
      setStreaming(false);
    };
  }, [isVisible, isReachable, bearer]);

  useEffect(() => {
    if (isReachable)
      void queryClient.refetchQueries({
        type: "active",
        predicate: ({ state }) => hasCode(state.error, "Unreachable"),
      });
  }, [isReachable]);
  return status;
}
