import { useQuery } from "@tanstack/react-query";
import { EventSource } from "eventsource";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { SECOND } from "../../schemas/values/time.ts";
import { credentials, hasCode } from "./client.ts";
import { fetchNoted, giveUp, restarts } from "./connection.ts";
import { liveStatus, queryClient } from "./queries.ts";
import { useRevisions } from "./revisions.ts";
import { token } from "./token.ts";

const POLL_MS = 2 * SECOND;
/** A connection can die without a word, as when a laptop sleeps. Each event puts this check off. */
const QUIET_MS = 5 * SECOND;

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** Another process may have other data under the same names, so no answer from before is trusted. */
function askAgain(): void {
  queryClient.removeQueries({ type: "inactive" });
  void queryClient.invalidateQueries();
}

/** Ends the waiting when the server is lost, and asks everything again when it is back or has restarted. */
function useRecovery(isLost: boolean): void {
  const restarted = restarts.useValue();
  const before = useRef({ isLost, restarted });
  useEffect(() => {
    if (isLost) giveUp();
    else if (before.current.isLost || before.current.restarted !== restarted) askAgain();
    before.current = { isLost, restarted };
  }, [isLost, restarted]);
}

/** Keeps the fleet's status fresh: by the stream, or by asking while that is down. */
export function useFollowedStatus() {
  const [isStreaming, setStreaming] = useState(false);
  const status = useQuery({ ...liveStatus, refetchInterval: isStreaming ? QUIET_MS : POLL_MS });
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const bearer = token.useValue();
  const isReachable = status.isSuccess;
  useRecovery(hasCode(status.error, "Unreachable"));
  useRevisions(status.data?.clusters);

  useEffect(() => {
    // A browser has six connections to a host for all of its tabs, so a hidden tab gives its own up.
    if (!isVisible || !isReachable) return undefined;
    // The browser's own EventSource cannot send a token.
    const source = new EventSource("/api/stream", {
      fetch: (url, init) => fetchNoted(url, { ...init, headers: { ...init.headers, ...credentials() } }),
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

  // A request can fail alone, as when a proxy drops it. The next status shows that the server is there.
  useEffect(() => {
    void queryClient.refetchQueries(
      {
        type: "active",
        predicate: ({ state }) => hasCode(state.error, "Unreachable") && Date.now() - state.errorUpdatedAt > QUIET_MS,
      },
      { cancelRefetch: false },
    );
  }, [status.dataUpdatedAt]);
  // A cluster can appear after it was asked for: its first report has come, or a large dump has been read.
  useEffect(() => {
    void queryClient.refetchQueries({
      type: "active",
      predicate: ({ state }) => hasCode(state.error, "NotFound", "Unavailable"),
    });
  }, [status.data?.clusters.length]);
  // A standby lets nobody write, so the session changes with the hub's role.
  const role = status.data?.hub.role;
  useEffect(() => {
    if (role === "writer" || role === "standby") void queryClient.invalidateQueries({ queryKey: ["session"] });
  }, [role]);
  return status;
}
