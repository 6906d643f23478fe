/** The objects of the scenarios in which the workload moves. */
import { EC2_NODE_CLASS, LABEL } from "../../../schemas/well-known.ts";
import { SIM_ANNOTATION } from "../../world/settings.ts";
import { among, manifest, nodeClass, selector, workload } from "../chaos-cluster.ts";

export const FAMILIES = ["c6a", "m6a", "r6a", "c6i", "m6i", "r6i"];

export type Shape = readonly [cpu: string, memory: string];

const template = (app: string, [cpu, memory]: Shape, annotations: object, spec: object) => ({
  metadata: { labels: { app }, annotations },
  spec: { containers: [{ name: "main", resources: { requests: { cpu, memory } } }], ...spec },
});

/** A class, a pool of on-demand nodes of up to 32 CPUs, and a DaemonSet. */
export const basics = (consolidateAfter = "30s"): object[] => [
  nodeClass(),
  manifest("karpenter.sh/v1", "NodePool", "default", {
    disruption: { consolidateAfter, budgets: [{ nodes: "20%" }] },
    template: {
      spec: {
        nodeClassRef: { ...EC2_NODE_CLASS, name: "default" },
        requirements: [
          among("kubernetes.io/arch", ["amd64"]),
          among(LABEL.capacityType, ["on-demand"]),
          among("karpenter.k8s.aws/instance-family", FAMILIES),
          { key: "karpenter.k8s.aws/instance-cpu", operator: "Lt", values: ["33"] },
        ],
      },
    },
  }),
  workload("DaemonSet", "node-agent", {
    template: template("node-agent", ["150m", "256Mi"], {}, { tolerations: [{ operator: "Exists" }] }),
  }),
];

export function deployment(name: string, replicas: number, shape: Shape, startSeconds: number, isSpread = false) {
  const zones = {
    maxSkew: 1,
    topologyKey: LABEL.zone,
    whenUnsatisfiable: "DoNotSchedule",
    labelSelector: selector(name),
  };
  const spec = isSpread ? { topologySpreadConstraints: [zones] } : {};
  return workload("Deployment", name, {
    replicas,
    template: template(name, shape, { [SIM_ANNOTATION.startSeconds]: `${startSeconds}` }, spec),
  });
}

export const pdb = (app: string) =>
  manifest("policy/v1", "PodDisruptionBudget", app, { selector: selector(app), maxUnavailable: "25%" });

export const job = (name: string, shape: Shape, runSeconds: number) =>
  manifest("batch/v1", "Job", name, {
    ttlSecondsAfterFinished: 60,
    template: template("job", shape, { [SIM_ANNOTATION.runSeconds]: `${runSeconds}` }, { restartPolicy: "Never" }),
  });
