/** What the API server adds to the pods of a template, and what an input leaves unknown of that. */
import type { AdmissionClasses } from "../../producers/dump/admission.ts";
import { containersOf } from "../../producers/normalize/pod-requests.ts";
import { isSystemClass, shapeOfTemplate } from "../../producers/normalize/pod-shape.ts";
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import { withDefaultRequests } from "../../projections/daemon-sizes.ts";
import type { State } from "../../projections/state.ts";
import { textOf } from "../../schemas/kube/fields.ts";
import type { KubePodSpec } from "../../schemas/kube/pod.ts";
import type { PodShape } from "../../schemas/objects/pod.ts";
import { showValue } from "../../schemas/problem.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { addResources } from "../../schemas/values/resources.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import { groupBy } from "../groups.ts";
import { few } from "../summaries.ts";

/** What is known of the cluster that admits a pod. */
export interface Admitter {
  state: State;
  classes: AdmissionClasses;
}

export function admittedShape(
  { state, classes }: Admitter,
  { namespace, labels }: { namespace: string; labels: Labels },
  { runtimeClassName, ...asked }: KubePodSpec & { runtimeClassName: string | undefined },
): PodShape {
  const { overhead, scheduling } = classes.runtimeClass(runtimeClassName) ?? {};
  const own = asked.tolerations ?? [];
  const spec = {
    ...asked,
    // A LimitRange's defaults come on top of the containers' requests, and the overhead on top of both.
    overhead: undefined,
    nodeSelector: { ...scheduling?.nodeSelector, ...asked.nodeSelector },
    tolerations: [
      ...own,
      ...(scheduling?.tolerations ?? []).filter((added) => !own.some((each) => sameValue(each, added))),
    ],
    priority: asked.priority ?? classes.priorityOf(asked.priorityClassName),
  };
  const shape = shapeOfTemplate(spec, labels);
  const requests = withDefaultRequests(state, { namespace, shape, containers: containersOf(spec) });
  return { ...shape, requests: addResources(requests, overhead?.podFixed ?? asked.overhead ?? {}) };
}

/** Why the API server would refuse a pod with this spec, as its node selector contradicts its RuntimeClass's. */
export function refusalOf(classes: AdmissionClasses, spec: unknown): string | undefined {
  const name = textAt(spec, "runtimeClassName") ?? "";
  for (const [key, wanted] of Object.entries(classes.runtimeClass(name)?.scheduling?.nodeSelector ?? {})) {
    const given = textOf(valueAt(spec, "nodeSelector", key)) ?? wanted;
    if (given !== wanted)
      return `nodeSelector: ${key} is ${showValue(given)}, but ${showValue(wanted)} in RuntimeClass ${name}, so the API server would refuse every pod`;
  }
  return undefined;
}

function doubtsOf(classes: AdmissionClasses, spec: unknown): string[] {
  const doubts = [refusalOf(classes, spec) ?? []].flat();
  const lacks = (kind: string, name: string, effect: string) =>
    doubts.push(
      `the input lacks ${kind} ${name}, so new pods are taken to have ${effect}. Add the output of: kubectl get ${kind.toLowerCase()} ${name} -o yaml`,
    );
  const [runtime, priority] = [textAt(spec, "runtimeClassName"), textAt(spec, "priorityClassName")];
  if (runtime && !classes.has("RuntimeClass", runtime)) {
    const effect = classes.isShown("RuntimeClass", runtime)
      ? "the overhead of those that run, but neither its node selector nor its tolerations"
      : "none of its overhead, node selector and tolerations";
    lacks("RuntimeClass", runtime, effect);
  }
  if (priority && !isSystemClass(priority) && (valueAt(spec, "priority") ?? classes.priorityOf(priority)) === undefined)
    lacks("PriorityClass", priority, "priority 0");
  return doubts;
}

function podSpecIn(raw: unknown): unknown {
  const spec = valueAt(raw, "spec");
  if (textAt(raw, "kind") === "Pod") return textAt(raw, "metadata", "uid") ? undefined : spec;
  return valueAt(valueAt(spec, "jobTemplate", "spec") ?? spec, "template", "spec");
}

/** One for each thing that would make the pods of these manifests other than they are taken to be. */
export function admissionWarnings(classes: AdmissionClasses, manifests: readonly unknown[]): string[] {
  const found = manifests.flatMap((raw) => doubtsOf(classes, podSpecIn(raw)).map((doubt) => ({ raw, doubt })));
  const nameOf = ({ raw }: { raw: unknown }) =>
    `${textAt(raw, "kind") ?? ""} ${textAt(raw, "metadata", "namespace") || "default"}/${textAt(raw, "metadata", "name") ?? ""}`;
  return Array.from(
    groupBy(found, ({ doubt }) => doubt),
    ([doubt, all]) => `${few([...new Set(all.map(nameOf))])}: ${doubt}`,
  );
}
