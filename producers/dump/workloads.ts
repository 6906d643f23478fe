import { isMapping } from "../../schemas/kube/fields.ts";
import { TEMPLATED_KINDS, type TemplatedKind } from "../../schemas/kube/templated.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { Pod } from "../../schemas/objects/pod.ts";
import { own } from "../../schemas/values/scalars.ts";
import { textAt, valueAt } from "../normalize/raw.ts";
import { AdmissionClasses } from "./admission.ts";

export const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";
const REVISION_LABEL = "controller-revision-hash";

const templateKeyOf = (namespace: string, owner: string, revision = ""): string => `${namespace}/${owner}/${revision}`;

export interface GivenWorkload {
  kind: TemplatedKind;
  namespace: string;
  name: string;
  raw: unknown;
  /** Whether it came from an API server, and is not a manifest that has yet to be applied. */
  isApplied: boolean;
  /** Whether it came as an item of a list. */
  isListed: boolean;
  /** The cluster's own version, where this one is given beside that. */
  dumped?: unknown;
  /** As messages name it. */
  file: string;
}

export const hasTemplate = (raw: unknown): boolean => valueAt(raw, "spec", "template") !== undefined;

/** How surely it is what the user means to apply: a manifest, or else the output of `kubectl get` for this one object. */
function intentOf({ raw, isApplied, isListed }: GivenWorkload): number {
  if (!hasTemplate(raw)) return 0;
  return isApplied ? Number(!isListed) : 2;
}

const isTemplated = (kind: string, raw: unknown): kind is TemplatedKind => {
  const apiVersion = own<string>(TEMPLATED_KINDS, kind);
  return apiVersion !== undefined && (textAt(raw, "apiVersion") ?? apiVersion) === apiVersion;
};

/** The pod that a template would make, as a manifest. */
export function podManifestOf(
  template: unknown,
  identity: { namespace: string; name: string; labels?: object },
  owner: { kind: string; name: string },
) {
  const [metadata, spec] = [valueAt(template, "metadata"), valueAt(template, "spec")];
  const { labels, annotations } = isMapping(metadata) ? metadata : {};
  return {
    metadata: { labels, annotations, ...identity, ownerReferences: [{ ...owner, controller: true }] },
    spec: isMapping(spec) ? spec : {},
  };
}

/** What a dump says of pods that are yet to be made, and that Kerf's own view of it leaves out. */
export class GivenWorkloads {
  readonly all = new Map<string, GivenWorkload>();
  /** By key: the claims that are only manifests, and have yet to be given the default class. */
  readonly classlessClaims = new Map<string, unknown>();
  defaultClass?: string;
  readonly admission = new AdmissionClasses();
  #arePodsListed = false;
  /** One pod of each template that a ReplicaSet or StatefulSet runs. */
  readonly #samples = new Map<string, unknown>();

  /** As it was given, with its containers: a pod that was made from the same template as this one. */
  siblingOf({ namespace, owner, labels }: Pod): unknown {
    return owner && this.#samples.get(templateKeyOf(namespace, owner.name, own(labels, REVISION_LABEL)));
  }

  /** Whether it is part of the cluster's dump. One that stands alone beside a list of pods has been saved to be edited. */
  isDumped({ isApplied, isListed }: GivenWorkload): boolean {
    return isApplied && (isListed || !this.#arePodsListed);
  }

  add(raw: unknown, file: string, isListed: boolean): void {
    const kind = textAt(raw, "kind") ?? "";
    this.admission.add(raw, file);
    this.#arePodsListed ||= kind === "Pod" && isListed;
    if (kind === "Pod") return this.#sample(raw);
    const [namespace, name] = [textAt(raw, "metadata", "namespace") || "default", textAt(raw, "metadata", "name")];
    if (!name) return;
    const key = keyOf({ namespace, name });
    if (kind === "StorageClass" && textAt(raw, "metadata", "annotations", DEFAULT_CLASS) === "true")
      this.defaultClass = name;
    if (kind === "PersistentVolumeClaim") {
      const said = [textAt(raw, "metadata", "uid"), textAt(raw, "spec", "storageClassName")];
      if (said.every((each) => each === undefined)) this.classlessClaims.set(key, raw);
      else this.classlessClaims.delete(key);
    }
    if (!isTemplated(kind, raw)) return;
    const isApplied = textAt(raw, "metadata", "uid") !== undefined;
    const given = { kind, namespace, name, raw, isApplied, isListed, file };
    const earlier = this.all.get(`${kind} ${key}`);
    // A dump must not hide a manifest that was named before it.
    const [kept, other] = earlier && intentOf(earlier) > intentOf(given) ? [earlier, given] : [given, earlier];
    this.all.set(`${kind} ${key}`, { ...kept, dumped: other?.isApplied ? other.raw : earlier?.dumped });
  }

  #sample(pod: unknown): void {
    const owners = valueAt(pod, "metadata", "ownerReferences");
    const namespace = textAt(pod, "metadata", "namespace") || "default";
    const revision = textAt(pod, "metadata", "labels", REVISION_LABEL);
    for (const owner of Array.isArray(owners) ? (owners as unknown[]) : [])
      if (["ReplicaSet", "StatefulSet"].includes(textAt(owner, "kind") ?? ""))
        this.#samples.set(templateKeyOf(namespace, textAt(owner, "name") ?? "", revision), pod);
  }
}
