import type { TimelineEvent } from "../simulator/simulate.ts";
import { tallied } from "./summaries.ts";

const WINDOWS_SECONDS = [5, 15, 30, 60, 300, 900, 3600, 4 * 3600, 86_400, 7 * 86_400];
const MOST_LINES = 60;

/** Messages read `Verb name: detail, more`, where the detail is an instance type or a reason. */
const detailOf = ({ message }: TimelineEvent): string[] => /: ([^,]+)/.exec(message)?.slice(1) ?? [];

const verbOf = ({ message }: TimelineEvent): string => message.split(" ", 1).join();

function merged(first: TimelineEvent, events: readonly TimelineEvent[]): string {
  const { length } = events;
  if (length === 1) return first.message;
  switch (first.kind) {
    case "step":
    case "fault":
      return `${first.message} (and ${length - 1} more)`;
    case "ready":
      return `${length} nodes are ready`;
    case "eviction":
      return `Evicted ${length} pods`;
    default:
      return `${verbOf(first)} ${length} nodes: ${tallied(events.flatMap(detailOf))}`;
  }
}

/** One event for each run of like ones that began less than `windowSeconds` before. */
export function grouped(events: readonly TimelineEvent[], windowSeconds: number): TimelineEvent[] {
  const groups: [TimelineEvent, ...TimelineEvent[]][] = [];
  const open = new Map<string, TimelineEvent[]>();
  for (const event of events) {
    const key = event.kind === "removal" || event.kind === "step" ? `${event.kind} ${verbOf(event)}` : event.kind;
    const group = open.get(key);
    if (group?.[0] && event.seconds - group[0].seconds < windowSeconds) group.push(event);
    else {
      const started: [TimelineEvent] = [event];
      groups.push(started);
      open.set(key, started);
    }
  }
  return groups.map((group) => ({ ...group[0], message: merged(group[0], group) }));
}

/** Grouped as finely as fits a screen or two. */
export function condensed(events: readonly TimelineEvent[]): readonly TimelineEvent[] {
  let lines = events;
  for (const windowSeconds of WINDOWS_SECONDS) if ((lines = grouped(events, windowSeconds)).length <= MOST_LINES) break;
  return lines;
}
