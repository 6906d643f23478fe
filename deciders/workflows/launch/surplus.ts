import type { Launch } from "../../../schemas/launch.ts";
import { settingOf } from "../../../schemas/settings.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { pauseOf } from "../../core/pause.ts";
import type { Pass } from "../../pass.ts";

/** Long enough for a controller to replace a pod that was deleted, and for the new one to be found unschedulable. */
export const SURPLUS_AFTER_MS = 10 * SECOND;

/** Records when pending pods stop, or start again, being expected on a planned node. */
export function noteDemand(pass: Pass, { claim, plan, unwantedSinceMs, cancelled }: Launch): void {
  if (!plan || cancelled || !pass.hasPlannedAll) return;
  const wanted = pass.expectedPods.has(claim);
  if (wanted === (unwantedSinceMs !== undefined)) pass.commands.push({ type: "NoteDemand", claim, wanted });
}

export function isSurplus(pass: Pass, { claim, pool: poolName, unwantedSinceMs }: Launch): boolean {
  const { state } = pass;
  const pool = state.pools.get(poolName ?? "");
  if (!pool || unwantedSinceMs === undefined || !pass.hasPlannedAll || pass.expectedPods.has(claim)) return false;
  const settings = (["unusedAfter", "emptyAfter"] as const).map((name) => settingOf(state.facts.settings, pool, name));
  const keepsUnused = [pool.consolidateAfter, ...settings].includes("Never");
  return !keepsUnused && !pauseOf(state, pool, "emptiness") && pass.reached(unwantedSinceMs + SURPLUS_AFTER_MS);
}
