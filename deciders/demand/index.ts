import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import type { Context } from "../core/context.ts";
import { displacedDemand } from "./displaced.ts";
import { pendingDemand } from "./pending.ts";

/** Gives pods that need a node, as the scheduler will see them: bound to none. */
type DemandSource = (context: Context) => readonly Pod[];

/** The sources of demand, in the order in which their pods are given room. */
const SOURCES: readonly DemandSource[] = [pendingDemand, displacedDemand];

/** The pods that need a node, by key. */
export const podsInNeed = (context: Context): Map<string, Pod> =>
  new Map(SOURCES.flatMap((source) => source(context)).map((pod) => [keyOf(pod), pod]));
