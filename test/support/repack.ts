/** Small clusters of m6i nodes, for dumps and for stories. */
import { builtInCatalog } from "../../producers/catalog/index.ts";
import { HOUR } from "../../schemas/values/time.ts";
import { json, saved } from "../cli/support.ts";
import { claim, event, instance, iso, NINE, node, pdb, pod, pool, Story, YESTERDAY, ZONE } from "./story.ts";

const CPUS = { large: 2, xlarge: 4, "2xlarge": 8, "4xlarge": 16 };
const TYPES = (await builtInCatalog()).types.filter(({ name }) => /^m6i\.(|x|2x|4x)large$/.test(name));

export const requires = (key, ...values) => ({ key, operator: "In", values });
export const ON_DEMAND = requires("karpenter.sh/capacity-type", "on-demand");
export const M6I = requires("node.kubernetes.io/instance-type", ...TYPES.map(({ name }) => name));

export const repacking = ({
  requirements = [ON_DEMAND, M6I],
  limits = undefined,
  taints = undefined,
  ...options
} = {}) =>
  pool(
    { consolidationPolicy: "WhenEmptyOrUnderutilized", ...options },
    { metadata: { creationTimestamp: iso(NINE) }, spec: { limits, template: { spec: { requirements, taints } } } },
  );

/** A machine with a pod for each of `pods`: a CPU request, or a pod's options. They are called NAME-0, NAME-1 and so on. */
export function running(name, size, pods, options = {}) {
  const { zone = ZONE, capacityType = "on-demand", expired = false, taints, ...rest } = options;
  const creationTimestamp = iso(expired ? NINE - 724 * HOUR : YESTERDAY);
  const instanceType = `m6i.${size}`;
  const labels = {
    "node.kubernetes.io/instance-type": instanceType,
    "topology.kubernetes.io/zone": zone,
    "karpenter.sh/capacity-type": capacityType,
  };
  const capacity = { cpu: `${CPUS[size]}`, memory: `${CPUS[size] * 4}Gi`, pods: "58" };
  const status = { capacity, allocatable: { ...capacity, cpu: `${CPUS[size] * 1000 - 100}m` } };
  return [
    node(name, rest, { metadata: { labels }, spec: { taints }, status }),
    claim(
      name,
      { lastPodEventAtMs: YESTERDAY, ...rest },
      { metadata: { labels, creationTimestamp }, spec: { expireAfter: "720h", taints }, status },
    ),
    instance(name, rest, { instanceType, zone, capacityType }),
    pods.map((each, index) => {
      const { patch, ...own } = typeof each === "string" ? { cpu: each } : each;
      return pod(`${name}-${index}`, { on: name, ...own }, patch);
    }),
  ];
}

/** `maxUnavailable: 25%` over eight pods. */
export const quarter = (app, allowed, patch = {}) =>
  pdb(app, allowed, {
    ...patch,
    spec: { minAvailable: null, maxUnavailable: "25%", ...patch.spec },
    status: { expectedPods: 8, desiredHealthy: 6, currentHealthy: 6 + allowed, ...patch.status },
  });

export const verdictsOf = ({ nodes }) =>
  Object.fromEntries(nodes.map(({ name, verdict, reason }) => [name, `${verdict} ${reason}`]));

/** What `kerf plan -o json` says of these objects at nine o'clock. */
export async function planned(...things) {
  const items = things.flat(Infinity).filter(({ kind }) => kind);
  const plan = await json("plan", saved({ apiVersion: "v1", kind: "List", items }), "--at", iso(NINE));
  return {
    ...plan,
    verdicts: verdictsOf(plan),
    removed: plan.commands.flatMap(({ remove }) => remove).sort(),
    launched: plan.commands.flatMap(({ launch }) => launch.map(({ instanceType }) => instanceType)).sort(),
    node: (name) => plan.nodes.find((each) => each.name === name),
  };
}

/** It has prices but no EC2NodeClass, so a manager can move pods only onto the nodes that there are. */
export function storyOf(given, options = {}) {
  const zones = [{ name: ZONE }];
  return new Story(
    [event("CatalogObserved", { region: "us-east-1", estimated: false, zones, types: TYPES }), given],
    options,
  );
}

/** A large node that takes pods, and that its own pod keeps from being removed. */
export const anchor = (name = "anchor", size = "4xlarge", options = {}) =>
  running(name, size, [{ annotations: { "karpenter.sh/do-not-disrupt": "true" } }], options);
