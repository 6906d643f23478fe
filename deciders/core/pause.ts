import type { State } from "../../projections/state.ts";
import type { Concern, NodePool } from "../../schemas/objects/node-pool.ts";
import { settingOf } from "../../schemas/settings.ts";
import { keep, type Verdict } from "../../schemas/verdicts.ts";

export function pauseOf(state: State, pool: NodePool | undefined, concern: Concern): Verdict | undefined {
  const isPaused = settingOf(state.facts.settings, pool, "pause").includes(concern);
  return isPaused ? keep({ kind: "Paused", pool: pool?.name ?? "", concern }) : undefined;
}
