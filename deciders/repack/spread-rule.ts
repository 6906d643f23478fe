import type { Pod } from "../../schemas/objects/pod.ts";
import { selectorOf } from "../../schemas/values/requirements.ts";
import { softSpreadOf, workloadOf, type Scorer } from "./scoring.ts";

/** A workload, by one of its pods, that asks to be spread over a key and is. */
export interface Spread {
  pod: Pod;
  topologyKey: string;
}

const isSpread = ({ pod, topologyKey }: Spread, scorer: Scorer): boolean => scorer.peersBy(pod, topologyKey).size > 1;

export function spreadsOf(pods: readonly Pod[], scorer: Scorer): Spread[] {
  const workloads = new Map(pods.map((pod) => [workloadOf(pod), pod]));
  const asked = [...workloads.values()].flatMap((pod) =>
    softSpreadOf(pod).map(({ topologyKey }) => ({ pod, topologyKey })),
  );
  return asked.filter((spread) => isSpread(spread, scorer));
}

/** Preferences block no removal, except that a workload which asks to be spread never ends up in one place. */
export const collapsedBy = (spreads: readonly Spread[], scorer: Scorer): Spread[] =>
  spreads.filter((spread) => !isSpread(spread, scorer));

/** The pods, with two of each such workload made to repel each other, so that a packing has two places for them. */
export function keptApart(pods: readonly Pod[], spreads: readonly Spread[]): Pod[] {
  const result = [...pods];
  spreads.forEach(({ pod: sample, topologyKey }, index) => {
    const label = { [`kerf.dev/apart-${index}`]: "true" };
    const pair = pods.flatMap((pod, at) => (workloadOf(pod) === workloadOf(sample) ? [at] : [])).slice(0, 2);
    for (const at of pair) {
      const pod = result[at] as Pod;
      const podAntiAffinity = [...(pod.shape.podAntiAffinity ?? []), { topologyKey, selector: selectorOf(label) }];
      result[at] = { ...pod, labels: { ...pod.labels, ...label }, shape: { ...pod.shape, podAntiAffinity } };
    }
  });
  return result;
}
