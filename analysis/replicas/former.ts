/** The template from which a running pod was made. A pod is no copy of it: admission, webhooks and people add to pods. */
import type { AdmissionClasses } from "../../producers/dump/admission.ts";
import type { GivenWorkload } from "../../producers/dump/workloads.ts";
import { isSystemClass } from "../../producers/normalize/pod-shape.ts";
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import { TEMPLATE_ANNOTATION } from "../../producers/slim.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { KubeWorkloadTemplate } from "../../schemas/kube/templated.ts";

/** What LimitRanges give defaults for. */
const DEFAULTED = ["cpu", "memory", "ephemeral-storage"];

function carriedBy(dumped: unknown): unknown {
  try {
    const template: unknown = JSON.parse(textAt(dumped, "metadata", "annotations", TEMPLATE_ANNOTATION) ?? "");
    return KubeWorkloadTemplate.safeParse({ spec: { template } }).success ? template : undefined;
  } catch {
    return undefined;
  }
}

export const dumpedTemplateOf = ({ dumped }: GivenWorkload): unknown =>
  valueAt(dumped, "spec", "template") ?? carriedBy(dumped);

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const fieldsOf = (value: unknown) => (isMapping(value) ? value : {});
const only = (value: unknown, keeps: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(fieldsOf(value)).filter(([key]) => keeps(key)));
const keysOf = (value: unknown) => (key: string) => Object.hasOwn(fieldsOf(value), key);

/** Those that the manifest names, without the requests that it leaves to a default. */
function ownContainers(running: unknown, asked: unknown): unknown[] {
  return itemsOf(running).flatMap((container) => {
    const named = itemsOf(asked).find((each) => textAt(each, "name") === textAt(container, "name"));
    if (named === undefined) return [];
    const isOwn = (name: string) =>
      !DEFAULTED.includes(name) ||
      ["requests", "limits"].some((part) => keysOf(valueAt(named, "resources", part))(name));
    const ownOf = (part: string) => only(valueAt(container, "resources", part), isOwn);
    return { ...fieldsOf(container), resources: { requests: ownOf("requests"), limits: ownOf("limits") } };
  });
}

/** A class that the input lacks may be the default one, or the source of a pod's selectors and tolerations. */
function withoutClasses(classes: AdmissionClasses, spec: unknown, asked: unknown): object {
  const [priority, runtime] = [textAt(spec, "priorityClassName") ?? "", textAt(asked, "runtimeClassName")];
  const mayBeDefault = !isSystemClass(priority) && !classes.has("PriorityClass", priority);
  // In an older dump only its overhead shows that a pod has a RuntimeClass.
  const shown = textAt(spec, "runtimeClassName") ?? (valueAt(spec, "overhead") ? runtime : undefined);
  const isSameRuntime = runtime !== undefined && shown === runtime;
  const askedKeys = itemsOf(valueAt(asked, "tolerations")).map((each) => textAt(each, "key"));
  return {
    ...(valueAt(asked, "priority") === undefined && { priority: undefined }),
    ...(mayBeDefault && !textAt(asked, "priorityClassName") && { priorityClassName: undefined }),
    ...(isSameRuntime && { runtimeClassName: runtime, overhead: valueAt(asked, "overhead") }),
    ...(isSameRuntime &&
      !classes.has("RuntimeClass", runtime) && {
        nodeSelector: only(valueAt(spec, "nodeSelector"), keysOf(valueAt(asked, "nodeSelector"))),
        tolerations: itemsOf(valueAt(spec, "tolerations")).filter((each) => askedKeys.includes(textAt(each, "key"))),
      }),
  };
}

/** For a dump that lacks the template: the pod, without what is commonly added to one, unless `template` speaks of that too. */
export function templateShownBy(classes: AdmissionClasses, pod: unknown, template: unknown): unknown {
  const [spec, asked] = [valueAt(pod, "spec"), valueAt(template, "spec")];
  const ownOf = (field: string) => ownContainers(valueAt(spec, field), valueAt(asked, field));
  const containers = ownOf("containers");
  const isAsked = keysOf(valueAt(template, "metadata", "annotations"));
  return {
    metadata: { annotations: only(valueAt(pod, "metadata", "annotations"), isAsked) },
    spec: {
      ...fieldsOf(spec),
      ...(containers.length > 0 && { containers }),
      initContainers: ownOf("initContainers"),
      ...withoutClasses(classes, spec, asked),
    },
  };
}
