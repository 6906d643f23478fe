import { ownerOf, type OwnerMoves } from "../../projections/moves.ts";
import type { ClockMove } from "../../schemas/clock.ts";
import { formatTime } from "../../schemas/values/time.ts";

/** `seq` is absent for a move that only a keyframe tells of, or a dump. */
export type Move = ClockMove & { seq?: number };

export const moveView = (move: Move) => ({
  at: formatTime(move.atMs),
  pod: move.pod,
  change: move.change,
  owner: ownerOf(move),
  seq: move.seq,
});
export type MoveView = ReturnType<typeof moveView>;

export const ownerView = ({ firstAtMs, lastAtMs, everyMs, ...counts }: OwnerMoves) => ({
  ...counts,
  first: formatTime(firstAtMs),
  last: formatTime(lastAtMs),
  everySeconds: everyMs === undefined ? undefined : Math.round(everyMs / 1000),
});
export type OwnerView = ReturnType<typeof ownerView>;
