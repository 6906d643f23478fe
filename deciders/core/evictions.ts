import type { Machine } from "../../projections/machines.ts";
import { isDaemon, isStatic, type Pod } from "../../schemas/objects/pod.ts";
import type { Hold } from "../../schemas/reasons/holds.ts";
import type { Context } from "./context.ts";
import { isActive, podProtection, ridesOut } from "./pods.ts";
import { mayGoDown } from "./tolerant-pods.ts";
import type { View } from "./view.ts";

/** A DaemonSet's pod that tolerates the taint would always come straight back, so it stays. */
const mustLeave = (machine: Machine, pod: Pod): boolean =>
  !isStatic(pod) && !(isDaemon(pod) && ridesOut(pod)) && !mayGoDown(machine, pod);

export const podsToEvict = (view: View, machine: Machine): Pod[] =>
  machine.pods.filter((pod) => mustLeave(machine, pod) && isActive(view, pod));

/** What keeps a pod from being evicted just now. */
export const evictionHold = (context: Context, pod: Pod): Hold | undefined =>
  podProtection(context, pod) ?? context.pdbs.hold(pod);

/** The order of a drain: ordinary pods, ordinary daemons, critical pods, critical daemons, then those that asked to stay to the end. */
export const tierOf = (pod: Pod): number =>
  ridesOut(pod) ? 4 : (pod.shape.critical ? 2 : 0) + (isDaemon(pod) ? 1 : 0);
