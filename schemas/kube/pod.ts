import { z } from "zod";
import { PodStatus } from "../objects/pod.ts";
import { TaintEffect, Toleration } from "../values/taints.ts";
import { KubeConditions, labels, listOf, name, optionalText, resources, text, time } from "./fields.ts";
import { Metadata } from "./metadata.ts";
import { KubeLabelSelector, KubeNodeSelector, KubeNodeSelectorTerm } from "./selectors.ts";

const port = z.int().min(0).max(65535).nullish();
const requestsAndLimits = z.object({ requests: resources.nullish(), limits: resources.nullish() }).nullish();

export const KubeContainer = z.object({
  name: optionalText,
  restartPolicy: optionalText,
  resources: requestsAndLimits,
  ports: listOf(z.object({ containerPort: port, hostPort: port, protocol: optionalText, hostIP: optionalText })),
});
export type KubeContainer = z.infer<typeof KubeContainer>;

export const KubePodAffinityTerm = z.object({
  topologyKey: z.string(),
  labelSelector: KubeLabelSelector.nullish(),
  namespaces: listOf(z.string()),
  namespaceSelector: KubeLabelSelector.nullish(),
  matchLabelKeys: listOf(z.string()),
  mismatchLabelKeys: listOf(z.string()),
});
export type KubePodAffinityTerm = z.infer<typeof KubePodAffinityTerm>;

export const KubePodAffinity = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: listOf(KubePodAffinityTerm),
    preferredDuringSchedulingIgnoredDuringExecution: listOf(
      z.object({ weight: z.int().min(1), podAffinityTerm: KubePodAffinityTerm }),
    ),
  })
  .nullish();
export type KubePodAffinity = z.infer<typeof KubePodAffinity>;

const nodeAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: KubeNodeSelector.nullish(),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(
    z.object({ weight: z.int().min(1), preference: KubeNodeSelectorTerm.nullish() }),
  ),
});

const inclusionPolicy = z.enum(["Honor", "Ignore"]).nullish();
const spreadConstraint = z.object({
  topologyKey: name,
  maxSkew: z.int().min(1),
  whenUnsatisfiable: z.enum(["DoNotSchedule", "ScheduleAnyway"]).nullish(),
  labelSelector: KubeLabelSelector.nullish(),
  matchLabelKeys: listOf(z.string()),
  minDomains: z.int().min(1).nullish(),
  nodeAffinityPolicy: inclusionPolicy,
  nodeTaintsPolicy: inclusionPolicy,
});

export const KubeToleration = z.object({
  key: optionalText,
  operator: z.enum([...Toleration.shape.operator.options, ""]).nullish(),
  value: text.nullish(),
  effect: z.enum([...TaintEffect.options, ""]).nullish(),
});

export const KubePodSpec = z.object({
  containers: z.array(KubeContainer).min(1),
  initContainers: listOf(KubeContainer),
  resources: requestsAndLimits,
  overhead: resources.nullish(),
  hostNetwork: z.boolean().nullish(),
  nodeName: optionalText,
  nodeSelector: labels.nullish(),
  affinity: z
    .object({ nodeAffinity: nodeAffinity.nullish(), podAffinity: KubePodAffinity, podAntiAffinity: KubePodAffinity })
    .nullish(),
  topologySpreadConstraints: listOf(spreadConstraint),
  tolerations: listOf(KubeToleration),
  priority: z.int().nullish(),
  priorityClassName: optionalText,
  restartPolicy: optionalText,
  schedulerName: optionalText,
  schedulingGates: z.array(z.unknown()).nullish(),
  terminationGracePeriodSeconds: z.number().nullish(),
  resourceClaims: listOf(z.object({ resourceClaimName: optionalText, resourceClaimTemplateName: optionalText })),
  volumes: listOf(
    z.object({
      name,
      persistentVolumeClaim: z.object({ claimName: name }).nullish(),
      ephemeral: z.object({}).nullish(),
    }),
  ),
});
export type KubePodSpec = z.infer<typeof KubePodSpec>;

const containerStatuses = listOf(
  z.object({
    name: optionalText,
    resources: z.object({ requests: resources.nullish() }).nullish(),
    allocatedResources: resources.nullish(),
    state: z.object({ terminated: z.object({ finishedAt: time }).nullish() }).nullish(),
  }),
);

export const KubePod = z.object({
  metadata: Metadata.extend({
    ownerReferences: listOf(z.object({ kind: name, name, controller: z.boolean().nullish() })),
  }),
  spec: KubePodSpec,
  status: z
    .object({
      phase: PodStatus.shape.phase.nullish(),
      conditions: KubeConditions,
      startTime: time,
      nominatedNodeName: optionalText,
      containerStatuses,
      initContainerStatuses: containerStatuses,
    })
    .nullish(),
});
export type KubePod = z.infer<typeof KubePod>;
