import { serviceKeyOf } from "../../projections/services.ts";
import { memo } from "../../schemas/memo.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { isTerminating, type Pod } from "../../schemas/objects/pod.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { wait } from "../../schemas/verdicts.ts";
import type { Context } from "../core/context.ts";
import { leave, type Proposals } from "../core/proposal.ts";
import { replicasOf } from "../core/services.ts";
import type { View } from "../core/view.ts";

/** About a boot. A deploy that frees no room in that time is no quicker than a new node. */
const LONGEST_WAIT_MS = MINUTE;
/** A Deployment's default surge. More pending pods than that are a scale-up. */
const SURGE_SHARE = 0.25;

const fitsInto = ({ shape }: Pod, { shape: room }: Pod): boolean =>
  Object.entries(shape.requests).every(([name, amount]) => amount <= amountOf(room.requests, name));

/** How many pods like this one a deploy that is under way will make room for. */
function roomComingFor(view: View, pod: Pod): number {
  const replicas = [...replicasOf(view, pod)];
  const bound = replicas.filter(({ status }) => status.nodeName !== undefined);
  const isOld = (other: Pod) => other.owner?.name !== pod.owner?.name && !other.surged;
  const old = bound.filter((other) => isOld(other) && fitsInto(pod, other));
  // An old pod goes for each new one that becomes ready. Where none is starting, the deploy is waiting for a node.
  const isMoving = old.some(isTerminating) || bound.some((other) => !isOld(other) && !other.status.ready);
  return isMoving ? Math.min(old.length, Math.ceil(SURGE_SHARE * replicas.length)) : 0;
}

/** Buys no node for the surge of a deploy that goes on without one, since that node would be spare a minute later. */
export function* proposeDeployWaits(context: Context): Proposals {
  const { state } = context;
  const left = new Map<string, number>();
  for (const { pod: name, sinceMs } of state.waiting.values()) {
    const pod = state.pods.get(name);
    if (pod?.owner?.kind !== "ReplicaSet" || serviceKeyOf(pod) === undefined) continue;
    const key = keyOf({ namespace: pod.namespace, name: pod.owner.name });
    const room = memo(left, key, () => roomComingFor(context, pod));
    if (room === 0) continue;
    left.set(key, room - 1);
    if (!context.reached(sinceMs + LONGEST_WAIT_MS))
      yield leave({ kind: "Pod", name }, wait({ kind: "Deploying" }, sinceMs + LONGEST_WAIT_MS));
  }
}
