import type { State } from "../../projections/state.ts";
import { InputError } from "../../schemas/errors.ts";
import { LABEL_KEY } from "../../schemas/kube/pool-requirements.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { own } from "../../schemas/values/scalars.ts";

/** What tells teams apart: this label, or without one the namespace. */
export interface Grouping {
  label?: string;
}

/** As much of a pod as says whose it is. */
export type Member = Pick<Pod, "namespace" | "labels">;

export function groupingOf(flag: string, text: string | undefined): Grouping | undefined {
  if (text === undefined) return undefined;
  if (text === "namespace") return {};
  const [, label] = /^label=(.*)$/s.exec(text) ?? [];
  if (label === undefined)
    throw new InputError(`${flag}: ${JSON.stringify(text)} is neither namespace nor label=KEY, such as label=team`);
  if (!LABEL_KEY.test(label))
    throw new InputError(`${flag}: ${JSON.stringify(label)} is not a label's key, such as team or example.com/owner`);
  return { label };
}

/** Undefined where neither the pod nor its namespace has a value for the label. */
export function teamOf({ namespaces }: State, { label }: Grouping, { namespace, labels }: Member): string | undefined {
  if (label === undefined) return namespace;
  return [labels, namespaces.get(namespace)?.labels ?? {}].map((each) => own(each, label)).find(Boolean);
}
