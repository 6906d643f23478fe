import { hasCost, hasFigures } from "../../../schemas/fleet/standing.ts";
import type { ClusterStatus } from "../../../schemas/fleet/status.ts";
import { useIsOld } from "../../api/fleet.ts";
import { CostStat, Stat, Stats } from "../../components/figures.tsx";
import { count, dollars, percent, plural, share, UNKNOWN } from "../../format.ts";

type Summed =
  | "costPerHour"
  | "unpricedNodes"
  | "wastePerHour"
  | "nodes"
  | "pods"
  | "pendingPods"
  | "sickNodes"
  | "disruptions"
  | "launches";

const where = ([first, ...others]: readonly ClusterStatus[]): string | undefined =>
  others.length > 0 ? `${others.length + 1} clusters` : first?.name;

/** `bill` is what the whole fleet pays, which with commitments is not the sum of its clusters. */
export function Totals({ clusters, bill }: { clusters: readonly ClusterStatus[]; bill: number | undefined }) {
  const isOld = useIsOld();
  const sum = (key: Summed) => clusters.reduce((total, cluster) => total + cluster[key], 0);
  const unknown = where(clusters.filter((cluster) => isOld(cluster) || !hasFigures(cluster)));
  const spread = (key: Summed) => {
    const affected = where(clusters.filter((cluster) => cluster[key] > 0 && !isOld(cluster)));
    if (affected) return `In ${affected}${unknown ? `, unknown in ${unknown}` : ""}`;
    return unknown ? `Unknown in ${unknown}` : "None";
  };
  const [cost, underuse, unpricedNodes] = [bill ?? sum("costPerHour"), sum("wastePerHour"), sum("unpricedNodes")];
  const isEstimate = clusters.some(({ pricesEstimated }) => pricesEstimated);
  return (
    <Stats>
      <CostStat perHour={cost} isEstimate={isEstimate} unpriced={unpricedNodes} />
      {hasCost({ costPerHour: cost, unpricedNodes }) ? (
        <Stat
          label="Underuse"
          value={dollars(underuse)}
          unit="/h"
          note={`${percent(share(underuse, cost) ?? 0)} of the cost`}
        />
      ) : (
        <Stat label="Underuse" value={UNKNOWN} />
      )}
      <Stat
        label="Nodes"
        value={count(sum("nodes"))}
        note={`${plural(sum("pods"), "pod")} in ${plural(clusters.length, "cluster")}`}
      />
      <Stat label="Leaving" value={count(sum("disruptions"))} note={`${count(sum("launches"))} launching`} />
      <Stat label="Pending pods" value={count(sum("pendingPods"))} note={spread("pendingPods")} />
      <Stat
        label="Sick nodes"
        value={count(sum("sickNodes"))}
        tone={sum("sickNodes") > 0 ? "bad" : undefined}
        note={spread("sickNodes")}
      />
    </Stats>
  );
}
