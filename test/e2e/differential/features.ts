import type { Json } from "../support/admin.ts";
import type { Chance } from "./chance.ts";
import { claimSpec, GPU, NODE_NAMES, ZONE, ZONES, type Storage } from "./world.ts";

/** Sets a pod up, and returns the one change that is under test. */
export type Feature = (pod: Json, chance: Chance, storage: Storage) => () => unknown;

export const container = (name: string, fields = {}) => ({ name, image: "registry.example/app:1", ...fields });
const cpu = ({ below }: Chance, most = 12) => `${250 * (1 + below(most))}m`;
const memory = ({ below }: Chance, most = 12) => `${512 * (1 + below(most))}Mi`;
const requesting = (chance: Chance, most?: number) => ({
  resources: { requests: { cpu: cpu(chance, most), memory: memory(chance, most) } },
});
const inMain = (fields: (chance: Chance) => object): Feature => {
  return (pod, chance) => () => Object.assign(pod.spec.containers[0], fields(chance));
};
const inSpec = (fields: (chance: Chance) => object): Feature => {
  return (pod, chance) => () => Object.assign(pod.spec, fields(chance));
};
const after = (first: Feature, second: Feature): Feature => {
  return (...args) => {
    first(...args)();
    return second(...args);
  };
};
const SIDECAR = { restartPolicy: "Always" };
export const smallRequests = inMain((chance) => requesting(chance, 3));

export const resources: Record<string, Feature> = {
  cpu: inMain((chance) => ({ resources: { requests: { cpu: cpu(chance, 16) } } })),
  memory: inMain((chance) => ({ resources: { requests: { memory: chance.pick([memory(chance), "4.3G", "5e9"]) } } })),
  "second container": after(smallRequests, (pod, chance) => () => {
    pod.spec.containers.push(container("second", requesting(chance)));
  }),
  "limits with no request": inMain((chance) => ({ resources: { limits: requesting(chance).resources.requests } })),
  "init containers": after(
    smallRequests,
    inSpec((chance) => ({ initContainers: ["one", "two"].map((name) => container(name, requesting(chance))) })),
  ),
  sidecars: (pod, chance) => {
    pod.spec.containers[0].resources = requesting(chance, 6).resources;
    pod.spec.initContainers = ["one", "two", "three"].map((name) => container(name, requesting(chance, 6)));
    return () => chance.few(pod.spec.initContainers).map((init) => Object.assign(init, SIDECAR));
  },
  "pod-level resources": after(
    smallRequests,
    inSpec(({ pick, below }) => ({
      resources: {
        [pick(["requests", "limits"])]: pick([{ cpu: `${1 + below(4)}` }, { memory: `${2 + below(6)}Gi` }]),
      },
      ...pick([{}, { runtimeClassName: "sandbox" }]),
      ...pick([{}, { containers: [container("main")] }]),
    })),
  ),
  overhead: after(
    inMain((chance) => requesting(chance, 8)),
    inSpec(() => ({ runtimeClassName: "sandbox" })),
  ),
  "extended resources": inMain(({ pick }) => ({ resources: { limits: { [GPU]: pick(["0", "1", "2"]) } } })),
  "ephemeral storage": inMain(({ pick }) => ({
    resources: { requests: { "ephemeral-storage": pick(["10G", "10Gi", "11G"]) } },
  })),
  "huge pages": inMain(({ pick }) => ({
    resources: { limits: { cpu: "100m", "hugepages-2Mi": pick(["64Mi", "128Mi"]) } },
  })),
};

const requiring = (terms: (chance: Chance) => object[]): Feature => {
  return (pod, chance) => () => {
    const required = { nodeSelectorTerms: terms(chance) };
    pod.spec.affinity.nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: required };
  };
};
const expression = (operator: string, { pick, few }: Chance) => {
  if (operator === "Gt" || operator === "Lt") return { key: "generation", operator, values: [pick(["5", "6"])] };
  const [key, values] = pick<Json>([
    [ZONE, ZONES],
    ["disk", ["ssd", "hdd", ""]],
  ]);
  return operator.endsWith("In") ? { key, operator, values: few(values) } : { key: pick(["disk", "rack"]), operator };
};
const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

export const nodeChoice: Record<string, Feature> = {
  "node selector": inSpec(({ pick }) => ({
    nodeSelector: pick([{ [ZONE]: pick(ZONES) }, { disk: pick(["ssd", ""]) }]),
  })),
  ...Object.fromEntries(
    OPERATORS.map((name) => [`node affinity ${name}`, requiring((c) => [{ matchExpressions: [expression(name, c)] }])]),
  ),
  "node affinity with several terms": requiring((chance) =>
    [1, 2].map(() =>
      chance.oneIn(6) ? {} : { matchExpressions: chance.few(OPERATORS).map((o) => expression(o, chance)) },
    ),
  ),
  "node affinity by name": requiring(({ pick, few }) =>
    few(NODE_NAMES).map((name) => ({
      matchFields: [{ key: "metadata.name", operator: pick(["In", "NotIn"]), values: [name] }],
    })),
  ),
};

const intolerant = inSpec(() => ({ tolerations: [] }));

export const taints: Record<string, Feature> = {
  taints: intolerant,
  tolerations: after(
    intolerant,
    inSpec(({ pick, few, sometimes }) => ({
      tolerations: few(["dedicated", "special", ""]).map((key) => ({
        key,
        ...(key === "" ? { operator: "Exists" } : pick([{ operator: "Exists" }, { value: pick(["x", "y"]) }, {}])),
        ...sometimes(2, { effect: pick(["NoSchedule", "NoExecute"]) }),
      })),
    })),
  ),
  cordon: inSpec(() => ({ tolerations: ["dedicated", "special"].map((key) => ({ key, operator: "Exists" })) })),
};

const port = ({ pick, sometimes }: Chance) => ({
  containerPort: 80,
  hostPort: pick([80, 80, 443]),
  protocol: pick(["TCP", "TCP", "UDP"]),
  ...sometimes(2, { hostIP: pick(["0.0.0.0", "10.0.0.1", "10.0.0.2"]) }),
});

export const ports: Record<string, Feature> = {
  "host ports": inMain((chance) => ({ ports: [port(chance)] })),
  "host ports of init containers": (pod, chance) => () => {
    const init = container("proxy", { ports: [port(chance)], ...(chance.oneIn(3) ? {} : SIDECAR) });
    pod.spec.initContainers = [...(pod.spec.initContainers ?? []), init];
  },
  "host network": after(
    inMain(() => ({ ports: [{ containerPort: 80 }] })),
    inSpec(() => ({ hostNetwork: true })),
  ),
};

export function mount(pod: Json, claimName: string): void {
  pod.spec.volumes.push({ name: `volume-${pod.spec.volumes.length}`, persistentVolumeClaim: { claimName } });
}
const mounting = (claims: (namespace: string, chance: Chance, storage: Storage) => string[]): Feature => {
  return (pod, chance, storage) => () =>
    claims(pod.metadata.namespace, chance, storage).map((name) => mount(pod, name));
};

export const volumes: Record<string, Feature> = {
  "volume zones": mounting((namespace, { few }, storage) => [storage.bound(namespace, { zones: few(ZONES) })]),
  "volume zone labels": mounting((namespace, { few }, storage) => [
    storage.bound(namespace, { labels: { [ZONE]: few(ZONES).join("__") } }),
  ]),
  "storage class zones": mounting((namespace, _, storage) => [storage.unbound(namespace, "zonal")]),
  "unusable claims": mounting((namespace, { pick }, storage) => [
    pick(["missing", storage.unbound(namespace, pick(["immediate", "anywhere", "anywhere"]))]),
  ]),
  "claims with a selected node": mounting((namespace, { pick }, storage) => [
    storage.unbound(namespace, "anywhere", { "volume.kubernetes.io/selected-node": pick(NODE_NAMES) }),
  ]),
  "attach limits": mounting((namespace, { few }, storage) =>
    few([true, false]).map((isBound) => (isBound ? storage.bound(namespace) : storage.unbound(namespace, "anywhere"))),
  ),
  "claims in use": mounting((namespace, { few }, storage) => {
    const names = storage.inUse.filter((claim) => claim.namespace === namespace).map(({ name }) => name);
    return names.length > 0 ? few(names) : [];
  }),
  "ephemeral volumes": (pod, chance) => () => {
    const spec = claimSpec(chance.pick(["anywhere", "zonal"]));
    pod.spec.volumes.push({ name: "scratch", ephemeral: { volumeClaimTemplate: { spec } } });
  },
};
