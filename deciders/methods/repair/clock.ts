import { initializedAtMs, type Machine } from "../../../projections/machines.ts";
import { failuresOf } from "../../../projections/repair.ts";
import type { State } from "../../../projections/state.ts";
import type { NodePool } from "../../../schemas/objects/node-pool.ts";
import type { Sickness } from "../../../schemas/reasons/repair.ts";
import { TOLERATED_MS } from "../../../schemas/repair.ts";
import { settingOf } from "../../../schemas/settings.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { LABEL } from "../../../schemas/well-known.ts";

/** How long a kubelet takes to be heard from once it can reach the API server. */
export const RECONNECTS_WITHIN_MS = MINUTE;

/** What kept Kerf from the API server may have kept the kubelets from it too. */
export const reconnectedByMs = ({ facts }: State): number => (facts.nodesListedAtMs ?? 0) + RECONNECTS_WITHIN_MS;

/** The pool's word comes before the config's, and in each a condition's own before the one for all. */
export function toleratedMs({ facts }: State, pool: NodePool | undefined, condition: string): number {
  const layers = [pool?.settings.repairAfter, facts.settings.poolDefaults.repairAfter];
  const set = layers.flatMap((layer) => layer?.byCondition[condition] ?? layer?.all ?? []);
  return set[0] ?? TOLERATED_MS[condition] ?? 0;
}

export const dueAtMs = ({ sinceMs, afterMs }: Sickness): number => sinceMs + afterMs;

/** Of the conditions that fail just now, the one whose time runs out first. */
export function sicknessOf(state: State, { node, pool }: Machine): Sickness | undefined {
  return failuresOf(state, node)
    .map(({ condition, sinceMs, reasons, relapsedAtMs }) => ({
      condition,
      reasons: reasons.toSorted((a, b) => a.firstSeenAtMs - b.firstSeenAtMs).map(({ reason }) => reason),
      sinceMs,
      afterMs: toleratedMs(state, pool, condition),
      ...(relapsedAtMs !== undefined && { relapsed: true as const }),
    }))
    .sort((a, b) => dueAtMs(a) - dueAtMs(b))[0];
}

/** Whether it is `Ready` that comes and goes. Such a node can be drained only while it looks healthy. */
export const isBlipping = (sickness: Sickness | undefined): boolean =>
  sickness?.condition === "Ready" && sickness.relapsed === true;

/** A node that never came up is its launch's to give up on. */
export const hasStarted = (state: State, machine: Machine): boolean =>
  initializedAtMs(state, machine) !== undefined || machine.node?.labels[LABEL.initialized] === "true";

/** A pause stops every repair. Otherwise the Node's word comes before its pool's. */
export function isRepairOn({ facts }: State, { node, pool }: Machine): boolean {
  if (settingOf(facts.settings, pool, "pause").includes("repair")) return false;
  return (node?.repair ?? settingOf(facts.settings, pool, "repair")) !== "off";
}
