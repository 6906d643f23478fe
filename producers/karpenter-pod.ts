/** Tells Karpenter's controller by what it runs. Its labels follow the chart's `nameOverride`, and anyone can copy them. */
import { hasKarpenterLabel } from "../schemas/well-known.ts";
import { isMapping } from "../schemas/kube/fields.ts";
import { textAt, valueAt } from "./normalize/raw.ts";

/** Karpenter's chart sets both, whatever its values. */
export const KARPENTER_VARIABLES = ["KARPENTER_SERVICE", "SYSTEM_NAMESPACE"];
/** Beside the label any one of these sets is enough, as for a Karpenter that was deployed by hand. */
const TELLING_VARIABLES = [
  ["KARPENTER_SERVICE"],
  ["DISABLE_LEADER_ELECTION"],
  ["CLUSTER_NAME", "SYSTEM_NAMESPACE"],
  ["CLUSTER_NAME", "INTERRUPTION_QUEUE"],
];
/** In any registry, since a mirror or a pull-through cache keeps the path. */
const IMAGE = /(?:^|\/)karpenter\/controller(?:[:@]|$)/;

const listAt = (raw: unknown, ...path: string[]): unknown[] => {
  const value = valueAt(raw, ...path);
  return Array.isArray(value) ? value : [];
};

export function runsKarpenter(pod: unknown): boolean {
  const labels = valueAt(pod, "metadata", "labels");
  const isLabelled = isMapping(labels) && hasKarpenterLabel(labels);
  return listAt(pod, "spec", "containers").some((container) => {
    const sets = (name: string) => listAt(container, "env").some((variable) => valueAt(variable, "name") === name);
    if (KARPENTER_VARIABLES.every(sets) || (isLabelled && TELLING_VARIABLES.some((names) => names.every(sets))))
      return true;
    // A pod that only warms a node's image cache runs some other command.
    return IMAGE.test(textAt(container, "image") ?? "") && (isLabelled || listAt(container, "command").length === 0);
  });
}
