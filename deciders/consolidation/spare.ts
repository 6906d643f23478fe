import type { Machine } from "../../projections/machines.ts";
import { Landing } from "../repack/landing.ts";
import type { Proposer } from "../repack/proposer.ts";
import { movesFrom } from "../repack/room.ts";

/**
 * As many of these nodes as the others have room for, with nothing launched. They come the most wasteful first, and each
 * time that one's pods do not fit, the last one stays and lends its room.
 */
export function spareAmong(proposer: Proposer, machines: readonly Machine[]): Machine[] {
  const { ground } = proposer;
  const open = ground.receiversFor(machines.flatMap((machine) => proposer.hostOf(machine) ?? []));
  const landing = new Landing(ground, open);
  const undecided = [...machines];
  const spare: Machine[] = [];
  ground.placement.trial(() => {
    for (let first; (first = undecided[0]);) {
      const isStuck = landing.moveAll(movesFrom(first, proposer.hostOf(first), true)) !== undefined;
      const lender = isStuck ? proposer.hostOf(undecided.pop() ?? first) : undefined;
      if (lender && !lender.closed) open.push(lender);
      if (!isStuck) spare.push(...undecided.splice(0, 1));
    }
  });
  proposer.stepsUsed += landing.stepsUsed;
  return spare;
}
