/** The names in a manifest that mean something only if a cluster or a catalogue knows them. */
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import { stableKeyOf } from "../../schemas/instance-labels.ts";
import { textOf } from "../../schemas/kube/fields.ts";
import { fieldOf } from "../../schemas/problem.ts";
import { ANNOTATION, LABEL } from "../../schemas/well-known.ts";
import { mappingAt } from "../lint/unknown-keys.ts";

export const TOPIC = { label: "label", resource: "resource", classKind: "kind of node class" } as const;

export interface Term {
  field: string;
  /** One of `TOPIC`, or else the key of the label or annotation whose value this is. */
  topic: string;
  value: string;
  /** It is only ruled out. */
  isExcluded?: boolean;
}
type Terms = Generator<Term, void, undefined>;

function listAt(raw: unknown, path: string): unknown[] {
  const value = valueAt(raw, ...path.split("."));
  return Array.isArray(value) ? value : [];
}

function* ofMapping(raw: unknown, path: string, topic: string): Terms {
  for (const [key, value] of Object.entries(mappingAt(raw, path))) {
    const field = fieldOf([...path.split("."), key]);
    yield { field, topic, value: key };
    if (topic === TOPIC.label) yield { field, topic: stableKeyOf(key), value: textOf(value) ?? "" };
  }
}

function* ofRequirements(raw: unknown, path: string): Terms {
  for (const [at, requirement] of listAt(raw, path).entries()) {
    const [key = "", operator = ""] = [textAt(requirement, "key"), textAt(requirement, "operator")];
    yield { field: `${path}[${at}].key`, topic: TOPIC.label, value: key };
    const common = { field: `${path}[${at}].values`, topic: stableKeyOf(key), isExcluded: operator === "NotIn" };
    if (operator.endsWith("In"))
      for (const value of listAt(requirement, "values")) yield { ...common, value: textOf(value) ?? "" };
  }
}

function* ofPool(raw: unknown): Terms {
  yield* ofRequirements(raw, "spec.template.spec.requirements");
  yield* ofMapping(raw, "spec.template.metadata.labels", TOPIC.label);
  yield* ofMapping(raw, "spec.limits", TOPIC.resource);
  for (const topic of [ANNOTATION.doNotDisrupt, ANNOTATION.repair]) {
    const steps = ["spec", "template", "metadata", "annotations", topic];
    const value = textAt(raw, ...steps);
    if (value !== undefined) yield { field: fieldOf(steps), topic, value };
  }
  const field = "spec.template.spec.nodeClassRef";
  const [group, kind, name] = ["group", "kind", "name"].map((key) => textAt(raw, ...field.split("."), key));
  if (group && kind) yield { field, topic: TOPIC.classKind, value: `${kind}.${group}` };
  if (name) yield { field: `${field}.name`, topic: LABEL.nodeClass, value: name };
}

export function* termsIn(raw: unknown): Terms {
  const kind = textAt(raw, "kind");
  if (kind === "NodePool") yield* ofPool(raw);
  if (kind === "NodeOverlay") {
    yield* ofRequirements(raw, "spec.requirements");
    yield* ofMapping(raw, "spec.capacity", TOPIC.resource);
  }
  if (kind === "Node") {
    yield* ofMapping(raw, "metadata.labels", TOPIC.label);
    yield* ofMapping(raw, "status.capacity", TOPIC.resource);
  }
  if (kind === "EC2NodeClass")
    for (const subnet of listAt(raw, "status.subnets")) {
      yield { field: "status.subnets", topic: LABEL.zone, value: textAt(subnet, "zone") ?? "" };
      yield { field: "status.subnets", topic: LABEL.zoneId, value: textAt(subnet, "zoneID") ?? "" };
    }
}
