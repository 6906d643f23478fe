import { isManaging } from "../../projections/state.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import type { Rejection } from "../../schemas/reasons/rejections.ts";
import type { Context } from "../core/context.ts";
import { remainingLimitsOf, takenBy } from "../offers/usage.ts";

export interface Overrun {
  pool: string;
  rejection: Rejection;
}

/** A limit that these launches would take a pool past. The planner keeps within limits; a new method may not. */
export function overrunBy(context: Context, nodes: readonly PlannedNode[]): Overrun | undefined {
  // Advice launches nothing, and stands between searches while the pool's usage moves.
  if (!isManaging(context.state)) return undefined;
  for (const name of new Set(nodes.map(({ pool }) => pool))) {
    const pool = context.state.pools.get(name);
    const own = nodes.filter((node) => node.pool === name);
    for (const [resource, left] of Object.entries(pool ? remainingLimitsOf(context, pool) : {})) {
      const needed = own.reduce((sum, { capacity }) => sum + takenBy(capacity, resource), 0);
      if (needed > left) return { pool: name, rejection: { kind: "LimitReached", resource, needed, left } };
    }
  }
  return undefined;
}
