import { z } from "zod";
import { labels, name } from "../../../schemas/kube/fields.ts";
import { count, LabelSelector, NodeSelector, NodeTerm, open, Quantities, some, strings } from "./fields.ts";
import { TemplateMeta, Toleration } from "./fields.ts";

const Requirements = some({ requests: Quantities, limits: Quantities });

const Container = some({
  restartPolicy: z.string(),
  resources: Requirements.transform((given) =>
    given.limits ? { ...given, requests: { ...given.limits, ...given.requests } } : given,
  ),
  ports: z.array(some({ containerPort: count, hostPort: count, hostIP: z.string(), protocol: z.string() })),
});
export type Container = z.infer<typeof Container>;

const PodTerm = open({
  topologyKey: name,
  ...some({
    labelSelector: LabelSelector,
    namespaces: strings,
    namespaceSelector: LabelSelector,
    matchLabelKeys: strings,
    mismatchLabelKeys: strings,
  }).shape,
});
export type PodTerm = z.infer<typeof PodTerm>;

const PodAffinity = some({
  requiredDuringSchedulingIgnoredDuringExecution: z.array(PodTerm),
  preferredDuringSchedulingIgnoredDuringExecution: z.array(open({ weight: count, podAffinityTerm: PodTerm })),
});

const Spread = open({
  maxSkew: z.int().positive(),
  topologyKey: name,
  whenUnsatisfiable: z.enum(["DoNotSchedule", "ScheduleAnyway"]),
  ...some({
    labelSelector: LabelSelector,
    matchLabelKeys: strings,
    minDomains: count,
    nodeAffinityPolicy: z.enum(["Honor", "Ignore"]),
    nodeTaintsPolicy: z.enum(["Honor", "Ignore"]),
  }).shape,
});
export type Spread = z.infer<typeof Spread>;

export const ClaimSpec = some({
  accessModes: strings,
  storageClassName: z.string(),
  volumeName: z.string(),
  resources: some({ requests: Quantities }),
});
export const ClaimTemplate = open({ metadata: some({ name }).optional(), spec: ClaimSpec });

export const PodSpec = open({
  containers: z.array(Container).min(1),
  ...some({
    initContainers: z.array(Container),
    resources: Requirements,
    overhead: Quantities,
    nodeName: z.string(),
    nodeSelector: labels,
    hostNetwork: z.boolean(),
    priority: z.int(),
    priorityClassName: z.string(),
    restartPolicy: z.string(),
    runtimeClassName: z.string(),
    resourceClaims: z.array(
      open({ name, ...some({ resourceClaimName: name, resourceClaimTemplateName: name }).shape }),
    ),
    schedulerName: z.string(),
    schedulingGates: z.array(z.unknown()),
    terminationGracePeriodSeconds: count,
    tolerations: z.array(Toleration),
    topologySpreadConstraints: z.array(Spread),
    affinity: some({
      nodeAffinity: some({
        requiredDuringSchedulingIgnoredDuringExecution: NodeSelector,
        preferredDuringSchedulingIgnoredDuringExecution: z.array(open({ weight: count, preference: NodeTerm })),
      }),
      podAffinity: PodAffinity,
      podAntiAffinity: PodAffinity,
    }),
    volumes: z.array(
      some({
        name,
        persistentVolumeClaim: open({ claimName: name }),
        ephemeral: open({ volumeClaimTemplate: ClaimTemplate }),
      }),
    ),
  }).shape,
});
export type PodSpec = z.infer<typeof PodSpec>;

export const PodTemplate = open({ metadata: TemplateMeta.prefault({}), spec: PodSpec });
export type PodTemplate = z.infer<typeof PodTemplate>;
