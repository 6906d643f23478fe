import type { Episode } from "../../../schemas/accounts.ts";
import { formatTime, HOUR, MINUTE } from "../../../schemas/values/time.ts";

/** Pods with one cause are one episode, until none has followed for this long. */
const LULL_MS = 2 * MINUTE;
/** Those that finish all day would otherwise be thousands of episodes. */
const FINISHING_LULL_MS = 25 * HOUR;

export type Cause = Pick<Episode, "kind" | "by" | "reason" | "message" | "commandId">;

/** What befell one pod. */
export interface Incident {
  cause: Cause;
  atMs: number;
  seq: number;
  pod: Episode["pods"][number];
}

const lullOf = ({ kind, commandId }: Cause): number =>
  commandId !== undefined ? Infinity : kind === "finished" ? FINISHING_LULL_MS : LULL_MS;

/** Oldest first. A dump's records have no numbers that could be looked up. */
export function episodesOf(incidents: readonly Incident[], isRecorded: boolean): Episode[] {
  const episodes: Episode[] = [];
  const open = new Map<string, { episode: Episode; lastAtMs: number }>();
  for (const { cause, atMs, seq, pod } of incidents.toSorted((a, b) => a.atMs - b.atMs || a.seq - b.seq)) {
    const key = [cause.kind, cause.commandId, cause.message].join();
    const last = open.get(key);
    let episode = last && atMs - last.lastAtMs <= lullOf(cause) ? last.episode : undefined;
    if (!episode)
      episodes.push(
        (episode = { at: formatTime(atMs), seq: isRecorded ? seq : undefined, ...cause, podCount: 0, pods: [] }),
      );
    episode.podCount = episode.pods.push(pod);
    if (pod.seconds !== undefined) episode.longestSeconds = Math.max(episode.longestSeconds ?? 0, pod.seconds);
    open.set(key, { episode, lastAtMs: atMs });
  }
  return episodes;
}
