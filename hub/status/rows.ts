import type { ClusterStatus, FleetStatus } from "../../schemas/fleet/status.ts";
import type { Figures } from "../../schemas/fleet/summary.ts";
import { isBlock } from "../../schemas/reasons/bearings.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import type { LogAddress } from "../hub.ts";

const TREND_STEP_MS = 2 * MINUTE;
const TREND_POINTS = 30;

/** One cluster as the hub knows it, from a summary or a file. */
export interface Sighting extends Pick<
  ClusterStatus,
  "id" | "name" | "labels" | "mode" | "version" | "head" | "freshness" | "heardAt" | "problems"
> {
  address: LogAddress;
  figures?: Figures;
  /** Whether its summary has a report, as that of a manager that takes orders does. */
  reports?: boolean;
  /** It was read from a log or a dump, and no writer speaks for it. */
  isRecorded?: boolean;
}

const NO_USE = { requested: 0, allocatable: 0 };
const shareOf = (uses: Figures["cpuMillis"][]): number => {
  const allocatable = uses.reduce((sum, use) => sum + use.allocatable, 0);
  const requested = uses.reduce((sum, use) => sum + use.requested, 0);
  return allocatable > 0 ? Math.min(Math.round((requested / allocatable) * 1e4) / 1e4, 1) : 0;
};

const blockedIn = ({ blockedNodes, blockers }: Figures): number =>
  blockedNodes ?? blockers.reduce((sum, { reason, nodes }) => sum + (isBlock(reason) ? nodes : 0), 0);

export function totalsOf(sightings: readonly Sighting[]): Omit<FleetStatus["totals"], "clusters"> {
  const sum = (of: (figures: Figures) => number) =>
    sightings.reduce((total, { figures }) => total + (figures ? of(figures) : 0), 0);
  return {
    costPerHour: toDollars(sum(({ costMicros }) => costMicros)),
    unpricedNodes: sum(({ unpricedNodes = 0 }) => unpricedNodes),
    wastePerHour: toDollars(sum(({ wasteMicros }) => wasteMicros)),
    utilization: {
      cpu: shareOf(sightings.map(({ figures }) => figures?.cpuMillis ?? NO_USE)),
      memory: shareOf(sightings.map(({ figures }) => figures?.memoryBytes ?? NO_USE)),
    },
    nodes: sum(({ nodes }) => nodes),
    pods: sum(({ pods }) => pods),
    pendingPods: sum(({ pendingPods }) => pendingPods),
    sickNodes: sum(({ sickNodes }) => sickNodes),
    blockedNodes: sum(blockedIn),
    disruptions: sum(({ disruptions }) => disruptions),
    launches: sum(({ launches }) => launches),
    alerts: sum(({ alerts }) => alerts),
  };
}

/** Each cluster's recent cost, for as long as this process has watched it. */
export class Trends {
  readonly #points = new Map<string, { atMs: number; costMicros: number }[]>();

  note(id: string, { costMicros, isPartial }: Figures, atMs: number): void {
    const points = this.#points.get(id) ?? [];
    if (isPartial || atMs - (points.at(-1)?.atMs ?? -Infinity) < TREND_STEP_MS) return;
    const recent = points.filter((point) => atMs - point.atMs < TREND_POINTS * TREND_STEP_MS);
    this.#points.set(id, [...recent, { atMs, costMicros }]);
  }

  of({ id, figures }: Sighting): number[] {
    return figures ? [...(this.#points.get(id) ?? []), figures].map(({ costMicros }) => toDollars(costMicros)) : [];
  }
}

/** As for a cluster that takes no orders. Fields are named, because a leading spread takes ten times as long. */
export function rowOf(sighting: Sighting, trends: Trends): ClusterStatus {
  const { id, name, labels, mode, version, head, freshness, heardAt, address, figures, problems } = sighting;
  return {
    id,
    name,
    labels,
    mode,
    version,
    head,
    freshness,
    heardAt,
    source: address.location,
    revision: address.revision,
    takesOrders: false,
    ...totalsOf([sighting]),
    pricesEstimated: figures?.pricesEstimated ?? false,
    costTrend: trends.of(sighting),
    blockers: (figures?.blockers ?? []).map(({ reason, nodes, costMicros }) => ({
      reason,
      nodes,
      costPerHour: toDollars(costMicros),
    })),
    frozen: false,
    permits: { held: 0, wanted: 0 },
    problems: [...problems, ...(figures?.problems ?? []).map((message) => ({ kind: "Cluster" as const, message }))],
  };
}
