import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { isHolding } from "../../../schemas/waste-terms.ts";
import type { Waste } from "../../../schemas/waste.ts";
import type { WorkloadName } from "../../../schemas/workload-name.ts";

export interface BlockerRow {
  kind: string;
  name: string;
  message: string;
  remedy?: string;
  nodes: string[];
  workloads?: WorkloadName[];
  /** What lifting it saves, as `kerf waste` gives that. Absent where that is nothing, or is not known yet. */
  saving?: { perMonth: number; isEstimate: boolean };
}

const keyOf = (kind: string, name: string) => `${kind} ${name}`;

/** What holds nodes: first what the trial has put a price on, and then the rest that the verdicts name. */
export function blockerRows(blockers: ClusterView["blockers"], waste: Waste | undefined): BlockerRow[] {
  const named = new Map(blockers.map((each) => [keyOf(each.reason, each.name), each]));
  const priced = (waste?.blockers ?? [])
    .filter(({ kind, name }) => isHolding(kind) || named.has(keyOf(kind, name)))
    .map(({ kind, name, why, fixes, nodes, perMonth, basis }) => ({
      kind,
      name,
      message: why,
      remedy: fixes[0],
      nodes: [...new Set([...nodes.map((node) => node.name), ...(named.get(keyOf(kind, name))?.nodes ?? [])])],
      workloads: named.get(keyOf(kind, name))?.workloads,
      saving: { perMonth, isEstimate: basis === "repack" },
    }));
  for (const { kind, name } of priced) named.delete(keyOf(kind, name));
  return [...priced, ...Array.from(named.values(), ({ reason, ...rest }) => ({ kind: reason, ...rest }))];
}
