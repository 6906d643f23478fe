import { hostOfOffer } from "../../../deciders/scheduling/host.ts";
import { DEFAULT_PLAN_STEPS, planPods } from "../../../deciders/scheduling/plan.ts";
import { emptyState } from "../../../projections/state.ts";
import { LABEL } from "../../../schemas/well-known.ts";

export const GI = 2 ** 30;
export const { zone: ZONE, hostname: HOSTNAME } = LABEL;
export const FAMILY = "karpenter.k8s.aws/instance-family";
export const EBS = "ebs.csi.aws.com";

export const is = (key, ...values) => ({ key, operator: "In", values });
export const about = (app, topologyKey, more = {}) => ({ topologyKey, selector: [is("app", app)], ...more });
export const spreadOver = (app, topologyKey, more = {}) =>
  about(app, topologyKey, { maxSkew: 1, required: true, honorsNodeAffinity: true, honorsTaints: false, ...more });

export function shape({ cpu = 1000, memory = GI, extra = {}, ...rules } = {}) {
  const requests = { cpu, memory, pods: 1, ...extra };
  return { requests, tolerations: [], priority: 0, critical: false, gracePeriodMs: 30_000, ...rules };
}

let podsMade = 0;

export function replicas(app, count, { namespace = "default", ...rules } = {}) {
  const shared = { namespace, labels: { app }, shape: shape(rules), status: { phase: "Pending", ready: false } };
  return Array.from({ length: count }, () => ({ ...shared, name: `${app}-${++podsMade}`, uid: `${podsMade}` }));
}

export const pod = (app, rules = {}) => replicas(app, 1, rules)[0];

export function host(name, { zone = "a", cpu = 4000, labels = {}, ...rest } = {}) {
  return {
    id: name,
    name,
    labels: { [HOSTNAME]: name, [ZONE]: zone, ...labels },
    taints: [],
    allocatable: { cpu, memory: 16 * GI, pods: 110 },
    attachLimits: {},
    pods: [],
    ...rest,
  };
}

/** `extra` is further capacity. Every type keeps 100m of CPU for itself. */
export const type = (name, cpus, memoryGi, dollars, extra = {}) => ({ name, cpus, memoryGi, dollars, extra });

export const TYPES = [2, 4, 8, 16].flatMap((cpus) => [
  type(`c.${cpus}`, cpus, 2 * cpus, 0.04 * cpus),
  type(`m.${cpus}`, cpus, 4 * cpus, 0.045 * cpus),
  type(`r.${cpus}`, cpus, 8 * cpus, 0.06 * cpus),
]);

export function pool(name = "default", options = {}) {
  const {
    types = TYPES,
    zones = ["a", "b", "c"],
    capacityTypes = ["on-demand"],
    weight = 0,
    remainingLimits = {},
  } = options;
  const { taints = [], requirements = [], labels = {}, preferences = "steer" } = options;
  const offers = types.flatMap(({ name: instanceType, cpus, memoryGi, dollars, extra }) => {
    const capacity = { cpu: cpus * 1000, memory: memoryGi * GI, pods: 58, ...extra };
    const body = { capacity, allocatable: { ...capacity, cpu: capacity.cpu - 100 }, attachLimits: { [EBS]: 4 } };
    return zones.flatMap((zone) =>
      capacityTypes.map((capacityType) => ({
        instanceType,
        zone,
        capacityType,
        priceMicros: Math.round(dollars * (capacityType === "spot" ? 400_000 : 1_000_000)),
        labels: {
          ...labels,
          [LABEL.nodePool]: name,
          [LABEL.instanceType]: instanceType,
          [FAMILY]: instanceType.split(".")[0],
          [ZONE]: zone,
          [LABEL.capacityType]: capacityType,
        },
        ...body,
      })),
    );
  });
  return { pool: { name, weight, template: { labels, requirements, taints } }, offers, remainingLimits, preferences };
}

export function stateWith({ daemons = {} } = {}) {
  const state = emptyState();
  for (const [name, rules] of Object.entries(daemons))
    state.daemonSets.set(`system/${name}`, {
      namespace: "system",
      name,
      uid: name,
      labels: { app: name },
      shape: shape(rules),
    });
  return state;
}

/** The pod with a claim of its own, bound to a volume in that zone. */
export function withVolume(state, owner, zone, claim = {}) {
  const name = `data-${owner.name}`;
  state.volumes.set(name, {
    name,
    uid: name,
    driver: EBS,
    nodeAffinity: [{ labels: [is("topology.ebs.csi.aws.com/zone", zone)] }],
  });
  const bound = { phase: "Bound", deleting: false, volumeName: name, accessModes: ["ReadWriteOnce"] };
  state.volumeClaims.set(`default/${name}`, { namespace: "default", name, uid: name, ...bound, ...claim });
  return { ...owner, volumeClaims: [name] };
}

export const plan = (
  pods,
  { state = emptyState(), hosts = [], pools = [pool()], steps = DEFAULT_PLAN_STEPS / 20 } = {},
) => planPods({ state, pods, hosts, pools, steps });

export const typesOf = ({ launches }) => launches.map(({ offer }) => offer.instanceType).sort();

export const bootingHosts = ({ launches }) =>
  launches.map(({ pool, offer, labels, pods }, at) => ({
    ...hostOfOffer(`claim-${at}`, offer, pool.template.taints, labels),
    plannedPods: pods,
  }));

export function podsBy(keyOf, { launches }) {
  const counts = {};
  for (const launch of launches) counts[keyOf(launch)] = (counts[keyOf(launch)] ?? 0) + launch.pods.length;
  return counts;
}
