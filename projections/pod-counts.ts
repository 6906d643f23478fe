/** The pods that a cluster's page and its row in the fleet both count. */
import { isFinished, isTerminating, isWorkload, type Pod } from "../schemas/objects/pod.ts";
import { UNBOUND, type State } from "./state.ts";

export const podCountOf = (state: State): number => state.pods.values().filter((pod) => !isFinished(pod)).length;

export const pendingPodsOf = (state: State): Pod[] =>
  state.pods.in(UNBOUND).filter((pod) => isWorkload(pod) && !isFinished(pod) && !isTerminating(pod));
