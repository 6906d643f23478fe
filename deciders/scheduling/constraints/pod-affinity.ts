import type { Host } from "../../../projections/model/host.ts";
import type { State } from "../../../projections/state.ts";
import type { Pod } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { own } from "../../../schemas/values/scalars.ts";
import type { Census } from "../census.ts";
import { requiredTerms, tallyOfTerms, termSelects } from "./pod-terms.ts";

/** The scheduler counts only pods that match every term. The first pod of a set that selects itself may go anywhere. */
export function podAffinityCheck(state: State, census: Census, pod: Pod): (host: Host) => Rejection | undefined {
  const terms = requiredTerms(pod.shape.podAffinity);
  const selectsItself = terms.every((term) => termSelects(state, term, pod.namespace, pod));
  const rules = terms.map(({ topologyKey }) => ({
    topologyKey,
    tally: tallyOfTerms(state, census, terms, pod.namespace, topologyKey),
  }));
  return (host) => {
    let unmet: Rejection | undefined;
    for (const { topologyKey, tally } of rules) {
      const domain = own(host.labels, topologyKey);
      if (domain === undefined) return { kind: "MissingTopologyLabel", topologyKey };
      if (!tally.pods.has(domain)) unmet ??= { kind: "PodAffinityUnmet", topologyKey, domain };
    }
    return unmet && selectsItself && rules.every(({ tally }) => tally.pods.size === 0) ? undefined : unmet;
  };
}
