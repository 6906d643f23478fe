import type { Host } from "../../../projections/model/host.ts";
import type { State } from "../../../projections/state.ts";
import { memo, once } from "../../../schemas/memo.ts";
import type { Pod, PodAffinityTerm } from "../../../schemas/objects/pod.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { own } from "../../../schemas/values/scalars.ts";
import type { Census } from "../census.ts";
import { addTo } from "../counts.ts";
import { PodMatcher } from "../pod-matcher.ts";
import { requiredTerms, tallyOfTerms, termSelects } from "./pod-terms.ts";

export function podAntiAffinityCheck(state: State, census: Census, pod: Pod): (host: Host) => Rejection | undefined {
  const rules = requiredTerms(pod.shape.podAntiAffinity).map((term) => ({
    topologyKey: term.topologyKey,
    tally: tallyOfTerms(state, census, [term], pod.namespace, term.topologyKey),
  }));
  return (host) => {
    for (const { topologyKey, tally } of rules) {
      const domain = own(host.labels, topologyKey);
      const pods = domain === undefined ? undefined : tally.pods.get(domain);
      if (domain !== undefined && pods) return { kind: "PodAntiAffinity", topologyKey, domain, pods };
    }
    return undefined;
  };
}

/** A required anti-affinity term, and how many placed pods have it in each domain. */
interface Repeller {
  term: PodAffinityTerm;
  home: string;
  pods: Map<string, number>;
}

const termKeyOf = once((term: PodAffinityTerm) => JSON.stringify(term));

/** The other direction: pods that are placed keep newcomers away. */
export class Repellers {
  readonly #matcher: PodMatcher<Repeller>;

  constructor(state: State, census: Census) {
    const known = new Map<string, Map<string, Repeller>>();
    this.#matcher = new PodMatcher(({ term, home }, pod) => termSelects(state, term, home, pod));
    census.watch(({ shape, namespace: home }, host, change) => {
      if (!shape.podAntiAffinity) return;
      for (const term of shape.podAntiAffinity) {
        const domain = own(host.labels, term.topologyKey);
        if (term.weight !== undefined || domain === undefined) continue;
        const key = termKeyOf(term);
        const ofNamespace = memo(known, home, () => new Map());
        const repeller = memo(ofNamespace, key, () => {
          const created = { term, home, pods: new Map<string, number>() };
          this.#matcher.add(created, term.selector);
          return created;
        });
        addTo(repeller.pods, domain, change);
      }
    }, "withAntiAffinity");
  }

  get terms(): PodAffinityTerm[] {
    return this.#matcher.items.map(({ term }) => term);
  }

  termsAgainst(pod: Pod): PodAffinityTerm[] {
    return this.#matcher.of(pod).map(({ term }) => term);
  }

  rejection(pod: Pod, host: Host): Rejection | undefined {
    for (const repeller of this.#matcher.of(pod)) {
      const { topologyKey } = repeller.term;
      const domain = own(host.labels, topologyKey);
      const pods = domain === undefined ? undefined : repeller.pods.get(domain);
      if (domain !== undefined && pods) return { kind: "RepelledByPods", topologyKey, domain, pods };
    }
    return undefined;
  }
}
