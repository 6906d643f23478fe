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
/** What a mirror that flattens paths makes of it. Like the flag, it counts only beside the label. */
const RENAMED_IMAGE = /(?:^|\/)karpenter(?:[-_]controller)?(?:[:@][^/]*)?$/;
const TELLING_FLAG = "-disable-leader-election";

const listAt = (raw: unknown, ...path: string[]): unknown[] => {
  const value = valueAt(raw, ...path);
  return Array.isArray(value) ? value : [];
};

function isController(container: unknown, isLabelled: boolean): boolean {
  const sets = (name: string) => listAt(container, "env").some((variable) => valueAt(variable, "name") === name);
  if (KARPENTER_VARIABLES.every(sets)) return true;
  const image = textAt(container, "image") ?? "";
  const command = listAt(container, "command");
  // A pod that only warms a node's image cache runs some other command.
  if (!isLabelled) return IMAGE.test(image) && command.length === 0;
  return (
    IMAGE.test(image) ||
    RENAMED_IMAGE.test(image) ||
    TELLING_VARIABLES.some((names) => names.every(sets)) ||
    [...command, ...listAt(container, "args")].some((word) => typeof word === "string" && word.includes(TELLING_FLAG))
  );
}

/** False only for a pod that has the label and shows its images, so that the label need not be trusted. */
export function runsKarpenter(pod: unknown): boolean | undefined {
  const labels = valueAt(pod, "metadata", "labels");
  const isLabelled = isMapping(labels) && hasKarpenterLabel(labels);
  const containers = listAt(pod, "spec", "containers");
  if (containers.some((container) => isController(container, isLabelled))) return true;
  return isLabelled && containers.some((container) => textAt(container, "image")) ? false : undefined;
}
