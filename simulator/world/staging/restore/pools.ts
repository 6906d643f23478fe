import { imageFamilyOf } from "../../../../schemas/kube/node-class.ts";
import type { NodeClass, Subnet } from "../../../../schemas/objects/node-class.ts";
import type { Budget, NodePool } from "../../../../schemas/objects/node-pool.ts";
import { TOLERATED_MS, type RepairAfter } from "../../../../schemas/repair.ts";
import { quantitiesOf } from "../../../../schemas/values/resources.ts";
import { formatAmount, own, type DurationOrNever } from "../../../../schemas/values/scalars.ts";
import { formatDuration } from "../../../../schemas/values/time.ts";
import { ANNOTATION } from "../../../../schemas/well-known.ts";
import { mergePatch } from "../../api/admission.ts";
import { expressionsOf, manifestOf, type Manifest } from "./parts.ts";
import { tagFor } from "./reservations.ts";

const durationOf = (ms: DurationOrNever | undefined) => (typeof ms === "number" ? formatDuration(ms) : ms);

export const claimSpecOf = (spec: Omit<NodePool["template"], "labels" | "annotations">) => ({
  nodeClassRef: spec.nodeClassRef,
  requirements: expressionsOf(spec.requirements),
  taints: spec.taints,
  startupTaints: spec.startupTaints,
  expireAfter: durationOf(spec.expireAfter),
  terminationGracePeriod: durationOf(spec.terminationGracePeriodMs),
});

function repairAfterOf({ all, byCondition }: RepairAfter): string | undefined {
  const pairs = Object.keys(TOLERATED_MS).flatMap((type) => {
    const ms = own(byCondition, type);
    return ms === undefined ? [] : `${type}=${formatDuration(ms)}`;
  });
  return durationOf(all) ?? (pairs.join() || undefined);
}

function annotationsOf({ settings }: NodePool) {
  const { minSavingPercent, repairAfter, repairBreaker: breaker } = settings;
  return {
    [ANNOTATION.emptyAfter]: durationOf(settings.emptyAfter),
    [ANNOTATION.unusedAfter]: durationOf(settings.unusedAfter),
    [ANNOTATION.buyAhead]: settings.buyAhead,
    [ANNOTATION.steerScaleDown]: settings.steerScaleDown,
    [ANNOTATION.minSaving]: minSavingPercent === undefined ? undefined : `${minSavingPercent}%`,
    [ANNOTATION.preferences]: settings.preferences,
    [ANNOTATION.surge]: settings.surge,
    [ANNOTATION.timezone]: settings.timezone,
    [ANNOTATION.pause]: settings.pause?.join(),
    [ANNOTATION.repair]: settings.repair,
    [ANNOTATION.repairAfter]: repairAfter && repairAfterOf(repairAfter),
    [ANNOTATION.repairBreaker]:
      typeof breaker === "object" ? `unhealthy=${breaker.unhealthyPercent}%,hourly=${breaker.hourlyPercent}%` : breaker,
    [ANNOTATION.rebalance]: settings.rebalance,
  };
}

export const budgetManifest = ({ nodes, reasons, window }: Budget) => ({
  nodes: formatAmount(nodes),
  reasons,
  schedule: window?.schedule,
  duration: durationOf(window?.durationMs)?.replace(/^0s$/, "0m"),
});

export function poolManifest(pool: NodePool): Manifest {
  const { template, consolidationPolicy, replicas } = pool;
  const budgets = pool.budgets.map(budgetManifest);
  return {
    ...manifestOf("NodePool", pool, { annotations: annotationsOf(pool) }),
    spec: {
      template: {
        metadata: { labels: template.labels, annotations: template.annotations },
        spec: claimSpecOf(template),
      },
      limits: quantitiesOf(pool.limits),
      weight: pool.weight || undefined,
      replicas,
      disruption: { consolidationPolicy, consolidateAfter: durationOf(pool.consolidateAfter), budgets },
    },
  };
}

const ANYTHING = [{ tags: { "karpenter.sh/discovery": "simulated" } }];

/** A world learns from the status which zone each is in. */
export function withSubnets(nodeClass: Manifest, subnets: readonly Subnet[]): Manifest {
  const spec = { subnetSelectorTerms: subnets.length > 0 ? subnets.map(({ id }) => ({ id })) : ANYTHING };
  const status = { subnets: subnets.map(({ id, zone, zoneId }) => ({ id, zone, zoneID: zoneId })) };
  return mergePatch(nodeClass, { spec, status }) as Manifest;
}

/**
 * A class that launches nodes of the same size in the same zones. A log has no user data, so the rest is made up.
 * Another `revision` drifts its nodes.
 */
export function classManifest(
  name: string,
  known?: NodeClass,
  subnets: readonly Subnet[] = [],
  revision = 0,
  reservations: readonly object[] = [],
): Manifest {
  const { digest, kubeReserved, systemReserved, ...kubelet } = known?.kubelet ?? {};
  const disks = known?.blockDeviceMappings.map(({ deviceName, rootVolume, sizeGiB = 20 }) => ({
    deviceName,
    rootVolume,
    ebs: { volumeSize: `${sizeGiB}Gi` },
  }));
  const isBottlerocket = known?.family === "Bottlerocket";
  const family = known ? imageFamilyOf(known) : "Custom";
  const interfaces = known?.networkInterfaces?.map(({ card, device, type }) => ({
    networkCardIndex: card,
    deviceIndex: device,
    interfaceType: type,
  }));
  const manifest = {
    ...manifestOf("EC2NodeClass", { name, uid: known?.uid ?? "" }),
    spec: {
      instanceProfile: "nodes",
      amiSelectorTerms: [{ alias: `${family === "Custom" ? "al2023" : family.toLowerCase()}@latest` }],
      securityGroupSelectorTerms: ANYTHING,
      capacityReservationSelectorTerms: known?.reservationTerms?.map(({ id }) =>
        id ? { id } : { tags: tagFor(name) },
      ),
      kubelet: {
        ...kubelet,
        podsPerCore: isBottlerocket ? undefined : kubelet.podsPerCore,
        kubeReserved: kubeReserved && quantitiesOf(kubeReserved),
        systemReserved: systemReserved && quantitiesOf(systemReserved),
      },
      blockDeviceMappings: disks,
      instanceStorePolicy: known?.instanceStorePolicy,
      // Stands for whatever Kerf cannot honour in the real one, so that the copy launches nothing either.
      unusable: known?.unsupported.length ? true : undefined,
      networkInterfaces: interfaces,
      connectionTracking: known?.connectionTracking,
      cpuOptions: known?.nestedVirtualization && { nestedVirtualization: "enabled" },
      placementGroupSelector: known?.placementGroupTerm,
      tags: { revision: `${revision}` },
    },
    status: { capacityReservations: reservations.length > 0 ? reservations : undefined },
  };
  return withSubnets(manifest, subnets);
}
