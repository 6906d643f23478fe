import type { State } from "../../projections/state.ts";
import type { PoolSetting, PoolSettings } from "../../schemas/api/settings.ts";
import { NodePool } from "../../schemas/objects/node-pool.ts";
import { settingOf } from "../../schemas/settings.ts";
import { formatDurationOrNever } from "../../schemas/values/time.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import { poolYaml } from "../pool-yaml.ts";

function settingsOf({ facts: { settings } }: State, pool: NodePool): PoolSetting[] {
  const all = [
    {
      key: "consolidationPolicy",
      label: "Consolidation policy",
      value: pool.consolidationPolicy,
      choices: NodePool.shape.consolidationPolicy.options,
      hint: "Whether nodes that still have pods may be repacked.",
    },
    {
      key: "consolidateAfter",
      label: "Consolidate after",
      value: formatDurationOrNever(pool.consolidateAfter),
      hint: "How long no pod must come or go before a node may be removed, such as 30s, 5m or Never.",
    },
    {
      key: ANNOTATION.emptyAfter,
      label: "Remove empty nodes after",
      value: formatDurationOrNever(settingOf(settings, pool, "emptyAfter") ?? pool.consolidateAfter),
      hint: "The same, for nodes with no workload pods.",
    },
    {
      key: ANNOTATION.minSaving,
      label: "Least saving",
      value: `${settingOf(settings, pool, "minSavingPercent")}%`,
      hint: "How much of what it removes a plan must save, if it launches nodes.",
    },
    {
      key: "expireAfter",
      label: "Expire after",
      value: formatDurationOrNever(pool.template.expireAfter),
      hint: "The age at which a new node is replaced, such as 720h or Never.",
    },
  ];
  return all.map((setting) => ({ ...setting, key: `${pool.name}:${setting.key}` }));
}

export const poolSettings = (state: State): PoolSettings => ({
  pools: state.pools
    .values()
    .map((pool) => ({ name: pool.name, settings: settingsOf(state, pool), yaml: poolYaml(pool) })),
});
