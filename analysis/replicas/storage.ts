import { DEFAULT_CLASS, type GivenWorkloads } from "../../producers/dump/workloads.ts";
import { valueAt } from "../../producers/normalize/raw.ts";
import type { State } from "../../projections/state.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { EBS_DRIVER } from "../../schemas/well-known.ts";
import type { Replica } from "./pods.ts";

const ASSUMED_CLASS = "default";

/**
 * As manifests: the claims that these pods would bring about, each with its class. Where no StorageClass is given, those
 * that they name are taken for EBS's.
 */
export function storageOf(state: State, given: GivenWorkloads, replicas: readonly Replica[]) {
  const isAssuming = state.storageClasses.size === 0;
  const defaultClass = isAssuming ? ASSUMED_CLASS : given.defaultClass;
  const claims = new Map<string, object>();
  const classNames = new Set<string>();
  for (const { pod, claims: own } of replicas) {
    for (const name of pod.volumeClaims ?? []) {
      const metadata = { namespace: pod.namespace, name };
      const key = keyOf(metadata);
      const held = state.volumeClaims.get(key);
      const spec = held ? valueAt(given.classlessClaims.get(key), "spec") : own.get(name);
      const className = (held ?? own.get(name))?.storageClassName ?? (spec ? defaultClass : undefined);
      if (className) classNames.add(className);
      if (isMapping(spec))
        claims.set(key, {
          apiVersion: "v1",
          kind: "PersistentVolumeClaim",
          metadata,
          spec: { ...spec, storageClassName: className },
        });
    }
  }
  const classes = Array.from(isAssuming ? classNames : [], (name) => ({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name, annotations: { [DEFAULT_CLASS]: `${name === ASSUMED_CLASS}` } },
    provisioner: EBS_DRIVER,
    volumeBindingMode: "WaitForFirstConsumer",
  }));
  return { classes, claims: [...claims.values()] };
}
