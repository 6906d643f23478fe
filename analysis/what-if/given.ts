/** From an object that a user gave to the manifest that is simulated, or to a refusal that names the field. */
import { normalize } from "../../producers/normalize/index.ts";
import { rawKeyOf, textAt } from "../../producers/normalize/raw.ts";
import type { State } from "../../projections/state.ts";
import { InputError } from "../../schemas/errors.ts";
import { KUBE_KINDS } from "../../schemas/kube-kinds.ts";
import type { Problem } from "../../schemas/objects/common.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Entities } from "../../schemas/observations.ts";
import { showValue } from "../../schemas/problem.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { overlayManifest } from "../../simulator/world/staging/restore/overlays.ts";
import { pdbManifest } from "../../simulator/world/staging/restore/pods.ts";
import { classManifest, poolManifest } from "../../simulator/world/staging/restore/pools.ts";
import { EDITED_KINDS, isEditedKind, type EditedKind } from "../lint/known-fields.ts";
import { unknownKeysIn } from "../lint/unknown-keys.ts";
import { misspelt } from "../near.ts";
import { termsIn, TOPIC } from "./terms.ts";
import { faultOfLabel } from "./vocabulary.ts";

const OBJECT_NAME = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;

export interface Given {
  manifest: Manifest;
  /** What the API server would take, but Kerf cannot read or honour. */
  problems: Problem[];
}

export const refusal = (object: string, { field, message }: Problem): InputError =>
  new InputError(`${object}: ${field}: ${message}`);

export const placed = (place: string, error: unknown): unknown =>
  error instanceof InputError ? new InputError(`${place}: ${error.message}`) : error;

const problemsOfPool = ({ badBudget, badSetting }: NodePool): Problem[] =>
  [badBudget, badSetting].filter((problem) => problem !== undefined);

/** Those that the cluster's own objects have. */
export const problemsIn = ({ pools, classes, overlays }: State): Problem[] => [
  ...pools.values().flatMap(problemsOfPool),
  ...classes.values().flatMap(({ unsupported }) => unsupported),
  ...overlays.values().flatMap(({ invalid }) => invalid ?? []),
];

/** Undefined for a kind that is none of a what-if's business. */
export function kindOf(raw: unknown): EditedKind | undefined {
  const [kind = "", version] = [textAt(raw, "kind"), textAt(raw, "apiVersion")];
  if (isEditedKind(kind)) {
    const { apiVersion } = KUBE_KINDS[kind];
    if (version === undefined || version === apiVersion || version === `${apiVersion}beta1`) return kind;
    const message = `must be ${apiVersion}, not ${showValue(version)}`;
    throw refusal(`${kind} ${rawKeyOf(kind, raw)}`, { field: "apiVersion", message });
  }
  const ofGroup = EDITED_KINDS.find((each) => KUBE_KINDS[each].apiVersion === version);
  const meant = misspelt(kind, EDITED_KINDS) ?? ofGroup;
  if (meant === undefined || Object.hasOwn(KUBE_KINDS, kind)) return undefined;
  const message = `There is no kind ${showValue(kind)}. Did you mean ${meant}?`;
  throw refusal(textAt(raw, "metadata", "name") ?? "(no name)", { field: "kind", message });
}

function entityOf<K extends EditedKind>(kind: K, raw: unknown): Entities[K] {
  const read = normalize(kind, raw);
  if (read.ok) return read.entity;
  const { key, problem } = read.rejected;
  const label = [...termsIn(raw)].find(({ field, topic }) => field === problem.field && topic === TOPIC.label);
  throw refusal(`${kind} ${key}`, { ...problem, message: (label && faultOfLabel(label.value)) ?? problem.message });
}

/** Refuses what the API server would refuse or drop, though Kerf's own reading takes it. */
export function checkKeys(kind: EditedKind, raw: unknown): void {
  const name = textAt(raw, "metadata", "name");
  if (name !== undefined && !OBJECT_NAME.test(name))
    throw refusal(kind, {
      field: "metadata.name",
      message: `must be lower-case letters, digits, dots and dashes, not ${showValue(name)}`,
    });
  const [unknown] = unknownKeysIn(kind, raw);
  if (unknown) throw refusal(unknown.object, { ...unknown, message: `${unknown.message} ${unknown.fix}` });
}

export function givenOf(kind: EditedKind, raw: unknown): Given {
  switch (kind) {
    case "NodePool": {
      const pool = entityOf(kind, raw);
      return { manifest: poolManifest(pool), problems: problemsOfPool(pool) };
    }
    case "NodeOverlay": {
      const overlay = entityOf(kind, raw);
      return { manifest: overlayManifest(overlay), problems: overlay.invalid ? [overlay.invalid] : [] };
    }
    case "PodDisruptionBudget": {
      const pdb = entityOf(kind, raw);
      const both = { field: "spec.maxUnavailable", message: "may not be set together with minAvailable" };
      return { manifest: pdbManifest(pdb), problems: pdb.minAvailable && pdb.maxUnavailable ? [both] : [] };
    }
    case "EC2NodeClass": {
      const nodeClass = entityOf(kind, raw);
      return { manifest: classManifest(nodeClass.name, nodeClass), problems: nodeClass.unsupported };
    }
  }
}
