import { collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { hasCost, hasFigures } from "../../schemas/fleet/standing.ts";
import { ClusterStatus, type CommitmentStatus, type FleetStatus } from "../../schemas/fleet/status.ts";
import { RolloutState } from "../../schemas/fleet/rollout.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { VERSION } from "../../schemas/version.ts";
import type { Hub } from "../hub.ts";

export interface Load {
  readers: { openLogs: number; whatIfs: number };
  streams: { size: number };
}

/** A hub is ready while it can show the fleet. One cluster's trouble, or another hub's holding the log, is no reason. */
export function hubReadiness(hub: Pick<Hub, "status">) {
  const { hub: own, problems, clusters } = hub.status();
  const ready = clusters.length > 0 || !problems.some(({ kind }) => kind === "Source");
  // The messages name brokers and paths, and a probe needs no token.
  return { ready, role: own.role, problems: [...new Set(problems.map(({ kind }) => kind))] };
}

/** Read from the status at each scrape. */
export function hubRegistry(hub: Pick<Hub, "status">, load?: Load, registry = new Registry()): Registry {
  let held: FleetStatus | undefined;
  /** One status serves all the gauges of a scrape. */
  const status = (): FleetStatus => {
    if (!held) setImmediate(() => (held = undefined));
    return (held ??= hub.status());
  };
  const gauge = (name: string, help: string, labelNames: string[], fill: (gauge: Gauge, status: FleetStatus) => void) =>
    new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      collect() {
        this.reset();
        fill(this, status());
      },
    });
  const perCluster = (name: string, help: string, of: (cluster: ClusterStatus, nowMs: number) => number | undefined) =>
    gauge(`kerf_fleet_cluster_${name}`, help, ["name", "id"], (self, { clusters, at }) => {
      for (const cluster of clusters) {
        const value = of(cluster, Date.parse(at));
        if (value !== undefined) self.set({ name: cluster.name, id: cluster.id }, value);
      }
    });

  if (!registry.getSingleMetric("kerf_build_info")) {
    collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
    gauge("kerf_build_info", "Always 1.", ["version"], (self) => self.set({ version: VERSION }, 1));
  }
  gauge("kerf_hub_writer", "1 while this hub writes the fleet log.", [], (self, { hub: { role } }) =>
    self.set(Number(role === "writer")),
  );
  gauge("kerf_hub_open_logs", "Clusters' logs that are open.", [], (self) => self.set(load?.readers.openLogs ?? 0));
  gauge("kerf_hub_what_ifs", "What-ifs that are running.", [], (self) => self.set(load?.readers.whatIfs ?? 0));
  gauge("kerf_hub_streams", "Live streams that are open.", [], (self) => self.set(load?.streams.size ?? 0));
  gauge("kerf_fleet_clusters", "Clusters, by how fresh their figures are.", ["freshness"], (self, { clusters }) => {
    for (const freshness of ClusterStatus.shape.freshness.options)
      self.set({ freshness }, clusters.filter((cluster) => cluster.freshness === freshness).length);
  });
  perCluster("silent", "1 for a cluster that has stopped reporting.", ({ freshness }) =>
    Number(freshness === "silent"),
  );
  perCluster("age_seconds", "How old a cluster's figures are.", ({ heardAt }, nowMs) =>
    heardAt === undefined ? undefined : Math.max(0, nowMs - Date.parse(heardAt)) / SECOND,
  );
  const perPricedCluster = (name: string, help: string, key: "costPerHour" | "wastePerHour") =>
    perCluster(name, help, (cluster) => (hasFigures(cluster) && hasCost(cluster) ? cluster[key] : undefined));
  perPricedCluster("cost_dollars_per_hour", "What a cluster's nodes cost.", "costPerHour");
  perPricedCluster(
    "waste_dollars_per_hour",
    "Its underuse: the unrequested share of nodes that could go or are held.",
    "wastePerHour",
  );
  gauge("kerf_fleet_problems", "Problems of the hub and its clusters.", ["kind"], (self, { clusters, problems }) => {
    for (const { kind } of [...problems, ...clusters.flatMap((cluster) => cluster.problems)]) self.inc({ kind });
  });
  gauge("kerf_fleet_permits", "Permits that count against the policy.", [], (self, { permits }) =>
    self.set(permits.length),
  );
  gauge("kerf_fleet_freezes", "Freezes in force.", [], (self, { freezes }) =>
    self.set(freezes.filter(({ state }) => state === "active").length),
  );
  gauge(
    "kerf_fleet_freeze_pending_clusters",
    "Clusters yet to acknowledge a freeze in force.",
    [],
    (self, { freezes }) =>
      self.set(new Set(freezes.flatMap(({ state, pending }) => (state === "active" ? pending : []))).size),
  );
  const perCommitment = (name: string, help: string, of: (commitment: CommitmentStatus) => number) =>
    gauge(`kerf_fleet_commitment_${name}`, help, ["commitment"], (self, { policy }) => {
      for (const each of policy?.commitments ?? [])
        if (each.state === "active") self.set({ commitment: each.name }, of(each));
    });
  perCommitment("dollars_per_hour", "What a commitment costs, used or not.", ({ costPerHour }) => costPerHour);
  perCommitment("use_ratio", "How much of it the fleet uses.", ({ use }) => use);
  perCommitment("coverage_ratio", "How much it covers of the usage that it applies to.", ({ coverage }) => coverage);
  gauge("kerf_fleet_commitment_share_ratio", "A cluster's share.", ["commitment", "name"], (self, { policy }) => {
    for (const { name: commitment, shares } of policy?.commitments ?? [])
      for (const { cluster, share } of shares) self.set({ commitment, name: cluster }, share);
  });
  gauge("kerf_fleet_rollouts", "Image rollouts.", ["state"], (self, { rollouts }) => {
    for (const state of RolloutState.options)
      self.set({ state }, rollouts.filter((rollout) => rollout.state === state).length);
  });
  return registry;
}
