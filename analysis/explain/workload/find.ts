import { InputError } from "../../../schemas/errors.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { listed } from "../../../schemas/values/text.ts";
import { workloadPath, type WorkloadName } from "../../../schemas/workload-name.ts";
import { nearest } from "../../near.ts";
import { few } from "../../summaries.ts";

/** What a user has said of a workload. */
export type Wanted = Pick<WorkloadName, "name"> & Partial<WorkloadName>;

export function findWorkload(
  known: Iterable<WorkloadName>,
  { kind, namespace, name }: Wanted,
): WorkloadName | undefined {
  const matches = [...known].filter(
    (each) =>
      each.name === name && (kind ?? each.kind) === each.kind && (namespace ?? each.namespace) === each.namespace,
  );
  if (matches.length < 2) return matches[0];
  if (kind === undefined)
    throw new InputError(`Several workloads are named ${name}: say which of ${few(matches.map(workloadPath), 10)}`);
  throw new InputError(`Several ${kind}s are named ${name}: say with -n which of ${few(matches.map(keyOf), 10)}`);
}

export function unknownWorkload(
  known: readonly WorkloadName[],
  wanted: Wanted & Pick<WorkloadName, "kind">,
): InputError {
  const { kind, namespace, name } = wanted;
  const names = nearest(
    name,
    known.map((each) => each.name),
  );
  const near = names.flatMap((each) => known.filter((other) => other.name === each).map(workloadPath)).slice(0, 3);
  const sentences = [
    `There is no ${kind} named ${JSON.stringify(name)}${namespace === undefined ? "" : ` in namespace ${JSON.stringify(namespace)}`}.`,
    near.length > 0 && `The nearest ${near.length > 1 ? "are" : "is"} ${listed(near)}.`,
    kind !== "Deployment" && `Kerf knows a ${kind} only by its pods, so not one that has had none in this source.`,
  ];
  return new InputError(sentences.filter(Boolean).join(" "));
}
