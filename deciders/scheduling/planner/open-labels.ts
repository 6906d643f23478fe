import { isWellKnownLabel } from "../../../schemas/instance-labels.ts";
import { LABEL_VALUE } from "../../../schemas/kube/pool-requirements.ts";
import { memo } from "../../../schemas/memo.ts";
import { allows, type Requirement } from "../../../schemas/values/requirements.ts";
import type { Labels } from "../../../schemas/values/scalars.ts";
import type { PoolOffers } from "../../offers/standings.ts";

const MOST_VARIANTS = 32;
/** The value of a key that must exist, where nobody names a value. */
const ANY_VALUE = "default";

function valuesNamedBy({ operator, values }: Requirement): string[] {
  if (operator === "Gt") return [`${Number(values[0]) + 1}`];
  if (operator === "Lt") return Number(values[0]) > 0 ? [`${Number(values[0]) - 1}`] : [];
  return operator === "NotIn" ? [] : values;
}

/** The values that differ in what they do for the pod, the pool's default first. Undefined stands for no label. */
function choicesOf(ofPool: Requirement[], ofPod: Requirement[], isTopology: boolean): (string | undefined)[] {
  const named = [undefined, ...ofPool.flatMap(valuesNamedBy), ANY_VALUE, ...ofPod.flatMap(valuesNamedBy)];
  const byEffect = new Map<string | undefined, { value: string | undefined }>();
  for (const value of new Set(named)) {
    // The API server would refuse the claim, and with it every other pod that was planned there.
    if (!LABEL_VALUE.test(value ?? "")) continue;
    if (!ofPool.every((requirement) => allows(requirement, value))) continue;
    const effect = isTopology ? value : ofPod.map((requirement) => allows(requirement, value)).join();
    memo(byEffect, effect, () => ({ value }));
  }
  return [...byEffect.values()].map(({ value }) => value);
}

/** The ways worth trying to fill in the custom labels that a pool leaves open, for a pod that asks this of its node. */
export function labelVariants(
  { pool, offers }: PoolOffers,
  asked: readonly Requirement[],
  topologyKeys: readonly string[],
): Labels[] {
  const { requirements, labels } = pool.template;
  let variants: Labels[] = [{}];
  for (const key of new Set(requirements.map((requirement) => requirement.key))) {
    if (isWellKnownLabel(key) || Object.hasOwn(labels, key) || Object.hasOwn(offers[0]?.labels ?? {}, key)) continue;
    const onKey = (all: readonly Requirement[]): Requirement[] => all.filter((requirement) => requirement.key === key);
    const choices = choicesOf(onKey(requirements), onKey(asked), topologyKeys.includes(key));
    variants = variants
      .flatMap((variant) => choices.map((value) => (value === undefined ? variant : { ...variant, [key]: value })))
      .slice(0, MOST_VARIANTS);
  }
  return variants;
}
