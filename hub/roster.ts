import type { Clock } from "../clients/clock.ts";
import type { Downlink, Post } from "../log/fleet/channel.ts";
import { messageOf } from "../schemas/errors.ts";
import { clusterIdOf } from "../schemas/fleet/report.ts";
import type { FleetProblem } from "../schemas/fleet/status.ts";
import { LARGEST_SUMMARY_BYTES, SILENT_AFTER_MS, Summary, SUMMARY_VERSION } from "../schemas/fleet/summary.ts";
import { isMapping } from "../schemas/kube/fields.ts";
import { problemOf } from "../schemas/problem.ts";

/** The latest sound summary of one writer. */
export interface Heard {
  id: string;
  summary: Summary;
  location: string;
  downlink: Downlink;
  /** On the hub's monotonic clock. */
  atMs: number;
  /** How far the writer's clock is ahead of the hub's. */
  skewMs: number;
}

/** Where summaries come from, with what is wrong with the last one. */
interface Slot {
  key: string;
  location: string;
  text?: string;
  heard?: Heard;
  problem?: FleetProblem;
}

function parse(text: Post["text"]): Summary | FleetProblem {
  const unreadable = (why: string) => ({ kind: "Unreadable", message: `Its summary cannot be read: ${why}` }) as const;
  if (text instanceof Error) return unreadable(text.message);
  if (text.length > LARGEST_SUMMARY_BYTES) return unreadable(`it has more than ${LARGEST_SUMMARY_BYTES} bytes`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return unreadable(messageOf(error));
  }
  if (isMapping(value) && typeof value.v === "number" && value.v > SUMMARY_VERSION)
    return { kind: "NewerFormat", message: `Its summary has format ${value.v}, from a newer Kerf: upgrade the hub` };
  const { data, error } = Summary.safeParse(value);
  return data ?? unreadable(Object.values(problemOf(error)).filter(Boolean).join(": "));
}

/** The clusters that the hub has heard of. It lives in memory: each writer says it all again within seconds. */
export class Roster {
  readonly #slots = new Map<string, Slot>();

  constructor(private readonly clock: Clock) {}

  add(downlink: Downlink, { key, location, text }: Post): void {
    const slot = this.#slots.get(`${location} ${key}`) ?? { key, location };
    this.#slots.set(`${location} ${key}`, slot);
    if (text === slot.text) return;
    slot.text = typeof text === "string" ? text : undefined;
    const summary = parse(text);
    slot.problem = "kind" in summary ? summary : undefined;
    if ("kind" in summary) return;
    const aheadMs = summary.atMs - this.clock.nowMs();
    // One that was there before the hub looked may be of any age, and only its own time says which.
    const ageMs = slot.heard ? 0 : Math.abs(aheadMs);
    const id = clusterIdOf(summary.name, summary.writer.clusterUid);
    slot.heard = {
      id,
      summary,
      location,
      downlink,
      atMs: this.clock.monotonicMs() - ageMs,
      skewMs: slot.heard ? aheadMs : 0,
    };
  }

  isLive({ atMs }: Heard): boolean {
    return this.clock.monotonicMs() - atMs < SILENT_AFTER_MS;
  }

  /** One for each cluster: its manager while that lives, and otherwise whoever spoke last. */
  clusters(): Map<string, Heard & Pick<Slot, "problem">> {
    const rank = (heard: Heard) =>
      this.isLive(heard) && heard.summary.writer.mode === "manage" ? Infinity : heard.atMs;
    const best = new Map<string, Heard & Pick<Slot, "problem">>();
    for (const { heard, problem } of this.#slots.values()) {
      const rival = heard && best.get(heard.id);
      if (!heard || (rival && (rank(rival) === rank(heard) ? rival.atMs >= heard.atMs : rank(rival) > rank(heard))))
        continue;
      best.set(heard.id, { ...heard, problem });
    }
    return best;
  }

  /** Those of which no summary could ever be read. */
  unreadable(): { key: string; location: string; problem: FleetProblem }[] {
    return [...this.#slots.values()].flatMap(({ key, location, heard, problem }) =>
      problem && !heard ? [{ key, location, problem }] : [],
    );
  }

  /** Whether some writer reports on this log. A folder holds one, and a Kafka many. */
  covers(location: string, cluster: string): boolean {
    return [...this.#slots.values()].some(
      (slot) => slot.location === location && (slot.key === location || slot.key.startsWith(`${cluster}~`)),
    );
  }
}
