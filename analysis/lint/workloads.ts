import type { State } from "../../projections/state.ts";
import { workloadOf } from "../../projections/waste.ts";
import type { LintFinding } from "../../schemas/lint.ts";
import { isFinished, isStatic, isTerminating, type Pod } from "../../schemas/objects/pod.ts";

export type Found = Omit<LintFinding, "severity">;

/** Pods that are alike, be they running or only a template so far. */
export interface Workload {
  /** Such as `Deployment shop/cart`. */
  name: string;
  pod: Pod;
  count: number;
  /** The nodes that they run on. */
  nodes: Set<string>;
}

export const podSpecPath = ({ name }: Pick<Workload, "name">): string =>
  name.startsWith("Pod ") ? "" : name.startsWith("CronJob ") ? "spec.jobTemplate.spec.template." : "spec.template.";

/** The state's pods, and those of the templates that it has no pod of. */
export function workloadsOf(state: State, templates: readonly Workload[]): Workload[] {
  const byName = new Map<string, Map<object, Workload>>();
  for (const pod of state.pods.values()) {
    if (isFinished(pod) || isTerminating(pod) || isStatic(pod)) continue;
    const name = workloadOf(pod);
    const byLabels = byName.get(name) ?? new Map<object, Workload>();
    const workload = byLabels.get(pod.labels) ?? { name, pod, count: 0, nodes: new Set() };
    workload.count++;
    if (pod.status.nodeName !== undefined) workload.nodes.add(pod.status.nodeName);
    byName.set(name, byLabels.set(pod.labels, workload));
  }
  const running = [...byName.values()].flatMap((byLabels) => [...byLabels.values()]);
  return [...running, ...templates.filter(({ name }) => !byName.has(name))];
}
