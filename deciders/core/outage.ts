import { serviceKeyOf } from "../../projections/services.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { hasReplica, serves, startMsOf } from "./services.ts";
import { surgeObstacleOf } from "./surge.ts";
import type { View } from "./view.ts";

/** How long the pod's service would have no ready pod if it were moved. It reads other machines: do not `remember` it. */
export function outageMsOf(view: View, pod: Pod): number {
  if (!serves(pod) || serviceKeyOf(pod) === undefined || hasReplica(view, pod, serves)) return 0;
  return surgeObstacleOf(view, pod) ? startMsOf(pod) : 0;
}
