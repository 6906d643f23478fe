/** The pods that a workload's controller would make first. */
import { podManifestOf, type GivenWorkload } from "../../producers/dump/workloads.ts";
import { read } from "../../producers/normalize/common.ts";
import { normalizePod } from "../../producers/normalize/pod.ts";
import { textAt, valueAt } from "../../producers/normalize/raw.ts";
import {
  KubeWorkloadClaims,
  KubeWorkloadSize,
  KubeWorkloadTemplate,
  type KubeClaimSpec,
} from "../../schemas/kube/templated.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { withSharedParts } from "../../schemas/objects/shared-pod.ts";
import { digestOf } from "../../schemas/values/canonical.ts";
import type { Labels } from "../../schemas/values/scalars.ts";
import { LABEL } from "../../schemas/well-known.ts";
import { admittedShape, type Admitter } from "./admission.ts";

const JOB_ENDS = ["Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"];

/** How many pods it runs at once. A paused Deployment that has no ReplicaSet makes none. */
export function wantedBy({ kind, raw }: GivenWorkload): number {
  const { metadata, spec, status } = read(KubeWorkloadSize, raw);
  if (metadata.deletionTimestamp || spec.suspend || spec.paused) return 0;
  if (kind !== "Job") return spec.replicas ?? 1;
  const hasEnded = status?.conditions?.some((each) => JOB_ENDS.includes(each.type) && each.status === "True");
  if (hasEnded || status?.completionTime) return 0;
  const succeeded = status?.succeeded ?? 0;
  // Without `completions`, the first success ends a Job.
  const left = (spec.completions ?? (succeeded > 0 ? 0 : Infinity)) - succeeded;
  return Math.max(Math.min(spec.parallelism ?? 1, left), 0);
}

/** Gives a pod's name, its owner, and the labels that its controller adds, which spreads and affinities may name. */
function identify({ kind, name, raw }: GivenWorkload) {
  const hash = digestOf(read(KubeWorkloadTemplate, raw)).slice(0, 10);
  const start = read(KubeWorkloadSize, raw).spec.ordinals?.start ?? 0;
  const owner = kind === "Deployment" ? { kind: "ReplicaSet", name: `${name}-${hash}` } : { kind, name };
  return (index: number) => {
    const podName = `${owner.name}-${start + index}`;
    const added: Labels = {
      Deployment: { [LABEL.podTemplateHash]: hash },
      StatefulSet: {
        "controller-revision-hash": `${name}-${hash}`,
        "statefulset.kubernetes.io/pod-name": podName,
        "apps.kubernetes.io/pod-index": `${start + index}`,
      },
      Job: { "job-name": name, "batch.kubernetes.io/job-name": name, "batch.kubernetes.io/controller-uid": hash },
    }[kind];
    return { podName, owner, added };
  };
}

export interface Replica {
  pod: Pod;
  /** By name: the claims that are made with it. */
  claims: Map<string, KubeClaimSpec>;
}

/** Makes the pods of a workload's template, as the API server would admit them. */
export function podMakerOf(admitter: Admitter, { namespace, raw }: Pick<GivenWorkload, "namespace" | "raw">) {
  const template = valueAt(raw, "spec", "template");
  const { metadata, spec } = read(KubeWorkloadTemplate, raw).spec.template;
  const asked = { ...spec, runtimeClassName: textAt(template, "spec", "runtimeClassName") };
  return (name: string, owner: { kind: string; name: string }, added: Labels, volumes: object[] = []): Pod => {
    const identity = { namespace, name, labels: { ...metadata?.labels, ...added } };
    const manifest = podManifestOf(template, identity, owner);
    const pod = normalizePod({ ...manifest, spec: { ...manifest.spec, volumes } });
    return withSharedParts({ ...pod, shape: admittedShape(admitter, identity, asked) });
  };
}

export function replicasOf(admitter: Admitter, workload: GivenWorkload, count: number): Replica[] {
  const podOf = podMakerOf(admitter, workload);
  const { volumeClaimTemplates, template } = read(KubeWorkloadClaims, workload.raw).spec;
  const claimed = volumeClaimTemplates ?? [];
  const others = (template.spec.volumes ?? []).filter(
    ({ name }) => !claimed.some((each) => each.metadata.name === name),
  );
  const identityOf = identify(workload);
  return Array.from({ length: count }, (_, index) => {
    const { podName, owner, added } = identityOf(index);
    const claims = new Map<string, KubeClaimSpec>();
    const volumes = claimed.map(({ metadata: { name }, spec: claim }) => {
      claims.set(`${name}-${podName}`, claim);
      return { name, persistentVolumeClaim: { claimName: `${name}-${podName}` } };
    });
    for (const { name, ephemeral } of others)
      if (ephemeral) claims.set(`${podName}-${name}`, ephemeral.volumeClaimTemplate.spec);
    return { pod: podOf(podName, owner, added, [...volumes, ...others]), claims };
  });
}
