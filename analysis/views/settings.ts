import type { State } from "../../projections/state.ts";
import type { PoolSetting, PoolSettings } from "../../schemas/api/settings.ts";
import { NodePool, PoolSettings as Annotated } from "../../schemas/objects/node-pool.ts";
import { settingOf } from "../../schemas/settings.ts";
import { formatDurationOrNever } from "../../schemas/values/time.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import { poolYaml } from "../pool-yaml.ts";

const SWITCHES = Annotated.shape;

const annotation = (key: string) => ({ key, path: ["metadata", "annotations", key] });
const field = (...path: string[]) => ({ key: path.at(-1) ?? "", path: ["spec", ...path] });

function settingsOf({ facts: { settings } }: State, pool: NodePool): PoolSetting[] {
  const {
    emptyAfter,
    minSavingPercent,
    buyAhead = "off",
    steerScaleDown = "off",
    surge = "auto",
  } = settings.poolDefaults;
  const patching = settings.patchPods ? "" : " It does nothing here, as the config does not let Kerf patch pods.";
  const all = [
    {
      ...field("disruption", "consolidationPolicy"),
      label: "Consolidation policy",
      value: pool.consolidationPolicy,
      unset: "WhenEmptyOrUnderutilized",
      choices: NodePool.shape.consolidationPolicy.options,
      hint: "Whether nodes that still have pods may be repacked.",
    },
    {
      ...field("disruption", "consolidateAfter"),
      label: "Consolidate after",
      value: formatDurationOrNever(pool.consolidateAfter),
      unset: "0s",
      hint: "How long no pod must come or go before a node may be removed, such as 30s, 5m or Never.",
    },
    {
      ...annotation(ANNOTATION.emptyAfter),
      label: "Remove empty nodes after",
      value: formatDurationOrNever(settingOf(settings, pool, "emptyAfter") ?? pool.consolidateAfter),
      ...(emptyAfter === undefined
        ? { follows: `${pool.name}:consolidateAfter` }
        : { unset: formatDurationOrNever(emptyAfter) }),
      hint: "The same, for nodes with no workload pods.",
    },
    {
      ...annotation(ANNOTATION.minSaving),
      label: "Least saving",
      value: `${settingOf(settings, pool, "minSavingPercent")}%`,
      unset: `${minSavingPercent}%`,
      hint: "How much of what it removes a plan must save, if it launches nodes.",
    },
    {
      ...field("template", "spec", "expireAfter"),
      label: "Expire after",
      value: formatDurationOrNever(pool.template.expireAfter),
      unset: "720h",
      hint: "The age at which a new node is replaced, such as 720h or Never.",
    },
    {
      ...annotation(ANNOTATION.buyAhead),
      label: "Buy ahead",
      value: pool.settings.buyAhead ?? buyAhead,
      unset: buyAhead,
      choices: SWITCHES.buyAhead.unwrap().options,
      hint: "Whether nodes are bought early for demand that keeps rising.",
    },
    {
      ...annotation(ANNOTATION.steerScaleDown),
      label: "Steer scale-down",
      value: pool.settings.steerScaleDown ?? steerScaleDown,
      unset: steerScaleDown,
      choices: SWITCHES.steerScaleDown.unwrap().options,
      hint: `Whether a workload that shrinks loses first the pods of nodes that should go.${patching}`,
    },
    {
      ...annotation(ANNOTATION.surge),
      label: "Surge",
      value: pool.settings.surge ?? surge,
      unset: surge,
      choices: SWITCHES.surge.unwrap().options,
      hint: `Whether a lone replica’s successor starts before it is moved.${patching}`,
    },
  ];
  return all.map((setting) => ({ ...setting, key: `${pool.name}:${setting.key}` }));
}

export const poolSettings = (state: State): PoolSettings => ({
  pools: state.pools
    .values()
    .map((pool) => ({ name: pool.name, settings: settingsOf(state, pool), yaml: poolYaml(pool) })),
});
