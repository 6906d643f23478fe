/** Keeps the time that an answer takes within bounds. Work is counted, not timed, so that any machine gives the same answer. */
import type { Log } from "../../log/log.ts";
import type { State } from "../../projections/state.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { headOf } from "../source.ts";

/** That of one simulation: a minute or two. */
export const USUAL_WORK = 60_000;
/** That of a span which the user has chosen: about half an hour. */
export const MOST_WORK = 20 * USUAL_WORK;
/** Beyond these, the searches of a takeover alone take too long. */
const LARGEST_SETTLED = { nodes: 150, pods: 4000 };
/** The searches of a takeover write little, and cost as much as this many records for each node. */
const TAKEOVER_RECORDS = 100;
const MOST_TRIES = 6;
/** A controller with nothing to do still writes about this often. */
const RECORD_EVERY_MS = 10 * SECOND;
const SPANS_MS = [7 * DAY, 3 * DAY, 2 * DAY, DAY, 12 * HOUR, 6 * HOUR, 3 * HOUR, 2 * HOUR, HOUR, 30 * MINUTE];

/** Each record costs more in a larger cluster, as a pass visits every node. */
export const workOf = (records: number, nodes: number): number =>
  ((records + TAKEOVER_RECORDS * nodes) * (1 + nodes / 100)) / 2;

export const isSettleable = ({ nodes, pods }: State): boolean =>
  nodes.size <= LARGEST_SETTLED.nodes && pods.size <= LARGEST_SETTLED.pods;

/** How many fixes to simulate, given the work of one simulation. */
export const triesFor = (work: number): number =>
  Math.min(Math.max(Math.floor((2 * USUAL_WORK) / work), 1), MOST_TRIES);

/** The first record from that time on, or else the last of all. */
export async function firstSince(log: Log, sinceMs: number) {
  for await (const [first] of log.read({ from: { sinceMs } })) if (first) return first;
  return headOf(log);
}

/** The spans of a log that end at record `lastSeq`, where the cluster is `state`. */
export class Spans {
  constructor(
    private readonly log: Log,
    private readonly state: State,
    readonly firstMs: number,
    private readonly lastSeq: number,
  ) {}

  /** A simulation writes about as many records as the log has. */
  async workSince(sinceMs: number): Promise<number> {
    const records = this.lastSeq - (await firstSince(this.log, sinceMs)).seq;
    const atRest = (this.state.nowMs - Math.max(sinceMs, this.firstMs)) / RECORD_EVERY_MS;
    return workOf(Math.max(records, atRest), this.state.nodes.size);
  }

  /** The start of the longest span that takes no more work than this. Undefined if even the shortest does. */
  async earliestWithin(work: number): Promise<number | undefined> {
    for (const sinceMs of new Set(SPANS_MS.map((spanMs) => Math.max(this.state.nowMs - spanMs, this.firstMs))))
      if ((await this.workSince(sinceMs)) <= work) return sinceMs;
    return undefined;
  }
}
