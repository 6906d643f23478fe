import type { Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { splitKey } from "../../schemas/objects/common.ts";
import { shellWord } from "../../schemas/values/text.ts";
import { workloadTitle } from "../../schemas/workload-name.ts";
import { workloadsOf } from "../workloads.ts";

/** The objects that a remedy tells the user to edit. */
export interface Editable {
  /** As words of a command. */
  node: string;
  claim: string;
  /** Such as `NodePool default`. */
  pool: string;
  /** Such as `the pod template of Deployment shop/web`, since an edit of the pod itself ends with the pod. */
  templateOf(pod: string): string;
}

/** `machine` is absent for a verdict on anything else. */
export function editableFor(state: State, machine?: Machine): Editable {
  return {
    node: shellWord(machine?.node?.name ?? "NODE"),
    claim: shellWord(machine?.claim?.name ?? "NODECLAIM"),
    pool: machine?.poolName === undefined ? "its NodePool" : `NodePool ${machine.poolName}`,
    templateOf(key) {
      const pod = state.pods.get(key);
      const [workload] = pod ? workloadsOf(pod) : [];
      if (!pod?.owner || pod.owner.kind === "Node") return `pod ${key}`;
      const owner = workload ? workloadTitle(workload) : `${pod.owner.kind} ${pod.namespace}/${pod.owner.name}`;
      return `the pod template of ${owner}`;
    },
  };
}

/** `edit` is `key=value`, or `key-` to take it off. */
export function annotatePod(key: string, edit: string): string {
  const { namespace = "", name } = splitKey(key);
  return `kubectl annotate pod -n ${shellWord(namespace)} ${shellWord(name)} ${edit}`;
}
