/** The kinds that the world acts on, with the API server's defaults. Any other kind is stored as it comes. */
import { z } from "zod";
import { labels, name } from "../../../schemas/kube/fields.ts";
import { isSchedule, isTimeZone } from "../../../schemas/values/schedule.ts";
import { Condition, count, countOrPercent, LabelSelector, Meta, NodeSelector, open, Quantities } from "./fields.ts";
import { some, strings, Taint, TemplateMeta, timestamp, Toleration } from "./fields.ts";
import { ClaimSpec, ClaimTemplate, PodSpec, PodTemplate } from "./pod-spec.ts";

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: Meta;
  spec?: unknown;
  status?: unknown;
}

export const object = <Shape extends z.ZodRawShape>(shape: Shape) =>
  open({ apiVersion: z.string().optional(), kind: z.string().optional(), metadata: Meta, ...shape });

/** The largest cluster that Kubernetes supports. */
export const MOST_PODS = 150_000;
const conditions = z.array(Condition);
const replicated = { replicas: count.max(MOST_PODS).default(1), selector: LabelSelector, template: PodTemplate };
const updateStrategy = some({ type: z.string() }).optional();

const JobSpec = open({
  template: PodTemplate,
  parallelism: count.max(MOST_PODS).default(1),
  backoffLimit: count.default(6),
  ...some({ completions: count, ttlSecondsAfterFinished: count, suspend: z.boolean() }).shape,
});

const NodeClaimSpec = open({
  expireAfter: z.unknown().default("720h"),
  ...some({ taints: z.array(Taint), startupTaints: z.array(Taint), nodeClassRef: open({ name }) }).shape,
});

export const SCHEMAS = {
  Pod: object({
    spec: PodSpec,
    status: some({ phase: z.string(), conditions, nominatedNodeName: z.string(), startTime: timestamp }).prefault({}),
  }),
  Node: object({
    spec: some({ providerID: z.string(), unschedulable: z.boolean(), taints: z.array(Taint) }).prefault({}),
    status: some({ capacity: Quantities, allocatable: Quantities, conditions, volumesInUse: strings }).prefault({}),
  }),
  Deployment: object({
    spec: open({
      ...replicated,
      ...some({ minReadySeconds: count, paused: z.boolean() }).shape,
      strategy: some({
        type: z.enum(["RollingUpdate", "Recreate"]),
        rollingUpdate: some({ maxSurge: countOrPercent, maxUnavailable: countOrPercent }),
      }).optional(),
    }),
  }),
  ReplicaSet: object({ spec: open(replicated) }),
  StatefulSet: object({
    spec: open({
      ...replicated,
      updateStrategy,
      podManagementPolicy: z.enum(["OrderedReady", "Parallel"]).default("OrderedReady"),
      volumeClaimTemplates: z.array(ClaimTemplate).optional(),
    }),
  }),
  PodTemplate: object({ template: PodTemplate }),
  DaemonSet: object({ spec: open({ template: PodTemplate, updateStrategy }) }),
  Job: object({
    spec: JobSpec,
    status: some({ succeeded: count, failed: count, conditions }).prefault({}),
  }),
  CronJob: object({
    spec: open({
      schedule: z.string().refine(isSchedule, "must be five cron fields, or a macro such as @daily"),
      timeZone: z.string().refine(isTimeZone, "must be a time zone such as Europe/Paris").optional(),
      suspend: z.boolean().default(false),
      concurrencyPolicy: z.enum(["Allow", "Forbid", "Replace"]).default("Allow"),
      successfulJobsHistoryLimit: count.default(3),
      failedJobsHistoryLimit: count.default(1),
      jobTemplate: open({ metadata: TemplateMeta.prefault({}), spec: JobSpec }),
    }),
  }),
  PodDisruptionBudget: object({
    spec: some({
      selector: LabelSelector,
      minAvailable: countOrPercent,
      maxUnavailable: countOrPercent,
      unhealthyPodEvictionPolicy: z.string(),
    }).prefault({}),
    status: open({
      disruptionsAllowed: z.int().default(0),
      currentHealthy: count.default(0),
      desiredHealthy: count.default(0),
      expectedPods: count.default(0),
      ...some({ observedGeneration: count, disruptedPods: z.record(z.string(), timestamp) }).shape,
    }).prefault({}),
  }),
  PersistentVolumeClaim: object({
    spec: ClaimSpec,
    status: open({ phase: z.string().default("Pending") }).prefault({}),
  }),
  PersistentVolume: object({
    spec: some({
      accessModes: strings,
      capacity: Quantities,
      storageClassName: z.string(),
      persistentVolumeReclaimPolicy: z.string(),
      claimRef: some({ name, namespace: name, uid: z.string() }),
      csi: open({ driver: name, volumeHandle: z.string().optional() }),
      awsElasticBlockStore: some({ volumeID: z.string() }),
      nodeAffinity: some({ required: NodeSelector }),
    }),
  }),
  StorageClass: object({
    provisioner: name,
    reclaimPolicy: z.string().default("Delete"),
    volumeBindingMode: z.enum(["Immediate", "WaitForFirstConsumer"]).default("Immediate"),
    allowedTopologies: z
      .array(open({ matchLabelExpressions: z.array(open({ key: name, values: strings })) }))
      .optional(),
  }),
  VolumeAttachment: object({
    spec: open({ attacher: name, nodeName: name, source: some({ persistentVolumeName: name }).prefault({}) }),
    status: open({ attached: z.boolean().default(false) }).prefault({}),
  }),
  CSINode: object({
    spec: some({ drivers: z.array(some({ name, nodeID: z.string(), allocatable: some({ count }) })) }).prefault({}),
  }),
  LimitRange: object({
    spec: some({
      limits: z.array(
        some({ type: z.string(), min: Quantities, max: Quantities, default: Quantities, defaultRequest: Quantities }),
      ),
    }).prefault({}),
  }),
  ResourceClaimTemplate: object({ spec: open({ spec: z.unknown() }) }),
  ResourceClaim: object({
    spec: z.unknown(),
    status: some({
      allocation: open({
        devices: open({ results: z.array(open({ driver: name, pool: name, device: name })).default([]) }).prefault({}),
      }),
      reservedFor: z.array(some({ uid: z.string() })),
    }).prefault({}),
  }),
  ResourceSlice: object({
    spec: open({
      driver: name,
      ...some({ nodeName: z.string(), pool: z.unknown(), devices: z.array(z.unknown()) }).shape,
    }),
  }),
  CSIDriver: object({ spec: some({ attachRequired: z.boolean() }).prefault({}) }),
  Service: object({ spec: some({ selector: labels }).prefault({}) }),
  RuntimeClass: object({
    overhead: some({ podFixed: Quantities }).optional(),
    scheduling: some({ nodeSelector: labels, tolerations: z.array(Toleration) }).optional(),
  }),
  PriorityClass: object({ value: z.int(), globalDefault: z.boolean().optional() }),
  NodePool: object({
    spec: open({
      template: open({ metadata: TemplateMeta.optional(), spec: NodeClaimSpec }),
      disruption: open({
        consolidationPolicy: z.unknown().default("WhenEmptyOrUnderutilized"),
        budgets: z.unknown().default([{ nodes: "10%" }]),
        consolidateAfter: z.unknown().optional(),
      }).prefault({ consolidateAfter: "0s" }),
    }),
  }),
  NodeClaim: object({
    spec: NodeClaimSpec,
    status: some({
      providerID: z.string(),
      nodeName: z.string(),
      imageID: z.string(),
      capacity: Quantities,
      allocatable: Quantities,
      lastPodEventTime: timestamp,
      conditions,
    }).optional(),
  }),
};

export type Kinds = { [Kind in keyof typeof SCHEMAS]: z.infer<(typeof SCHEMAS)[Kind]> };
export type Pod = Kinds["Pod"];
export type Node = Kinds["Node"];
export type Pdb = Kinds["PodDisruptionBudget"];
export type Claim = Kinds["PersistentVolumeClaim"];
export type Volume = Kinds["PersistentVolume"];
