import { basename } from "node:path";
import { z } from "zod";
import { normalize } from "../../producers/normalize/index.ts";
import { textAt } from "../../producers/normalize/raw.ts";
import { InputError } from "../../schemas/errors.ts";
import { name } from "../../schemas/kube/fields.ts";
import { WATCHED_KINDS } from "../../schemas/observations.ts";
import { problemOf, showValue } from "../../schemas/problem.ts";
import { ScenarioDocument } from "../../schemas/scenario.ts";
import { own } from "../../schemas/values/scalars.ts";
import { mergePatch, withoutNulls } from "../world/api/admission.ts";
import { SCHEMAS } from "../world/api/objects.ts";
import { apiOf } from "../world/cluster.ts";
import { locatedDocuments, type Located } from "./documents.ts";
import type { Path, Scenario } from "./scenario.ts";
import { GivenSettings } from "./settings.ts";

const Identity = z.object({ kind: name, metadata: z.object({ name }) });
const KNOWN_KINDS = ["Scenario", ...WATCHED_KINDS, ...Object.keys(SCHEMAS)];

/** The inverse of `fieldOf`. */
const pathOf = (field: string): Path =>
  [...field.matchAll(/\[(\d+)\]|\["([^"]*)"\]|([^.[]+)/g)].map(([, index, quoted, plain]) =>
    index ? Number(index) : (quoted ?? plain ?? ""),
  );

const within = ({ placeOf }: Located, outer: Path, value: unknown): Located => ({
  value,
  placeOf: (path) => placeOf([...outer, ...path]),
});

function checked<T>(schema: z.ZodType<T>, { value, placeOf }: Located): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const { field, message } = problemOf(result.error);
  throw new InputError(`${placeOf(pathOf(field))}: ${message}`);
}

/** As Kerf would read it, and as the simulated API server does. */
function checkManifest(given: Located): void {
  const { placeOf } = given;
  const { kind } = checked(Identity, given);
  const meant = KNOWN_KINDS.find((known) => known.toLowerCase() === kind.toLowerCase());
  if (meant && meant !== kind)
    throw new InputError(`${placeOf(["kind"])}: must be spelled ${meant}, not ${showValue(kind)}`);
  if (kind.endsWith("List")) throw new InputError(`${placeOf(["kind"])}: a list belongs in the scenario's dump`);
  const namespace = textAt(given.value, "metadata", "namespace") ?? (apiOf(kind)?.namespaced ? "default" : null);
  const value = mergePatch(withoutNulls(given.value), { metadata: { namespace } });
  const watched = WATCHED_KINDS.find((each) => each === kind);
  const read = watched && normalize(watched, value);
  if (read && !read.ok) {
    const { field, message } = read.rejected.problem;
    throw new InputError(`${placeOf(pathOf(field))}: ${message}`);
  }
  const schema = own<z.ZodType>(SCHEMAS, kind);
  if (schema) checked(schema, { value, placeOf });
}

/** A manifest with `generateName` makes a new object each time that it is applied. */
export function withName(manifest: unknown, suffix: number): unknown {
  const prefix = textAt(manifest, "metadata", "generateName");
  if (prefix === undefined || textAt(manifest, "metadata", "name")) return manifest;
  return mergePatch(manifest, { metadata: { name: `${prefix}${suffix}` } });
}

/** Reads a scenario from its text. Its dump is left empty. */
export function parseScenario(text: string, file: string, source = file): Scenario {
  const documents = locatedDocuments(text, file);
  const [own, another] = documents.filter(({ value }) => textAt(value, "kind") === "Scenario");
  if (another) throw new InputError(`${another.placeOf(["kind"])}: a file can hold only one Scenario`);
  const manifests = documents.filter((document) => document !== own);
  manifests.forEach(checkManifest);
  if (!own) throw new InputError(`${file}: has no document with kind: Scenario`);

  const { metadata, spec } = checked(ScenarioDocument, own);
  checked(GivenSettings, within(own, ["spec", "world"], spec.world));
  spec.timeline.forEach(({ apply = [], world }, index) => {
    const step = ["spec", "timeline", index];
    if (world) checked(GivenSettings, within(own, [...step, "world"], world));
    apply.forEach((manifest, each) => checkManifest(within(own, [...step, "apply", each], withName(manifest, 0))));
  });
  return {
    name: metadata?.name ?? basename(file).replace(/\..*$/, ""),
    source,
    spec,
    dump: [],
    manifests: manifests.map(({ value, placeOf }) => ({ manifest: value, place: placeOf([]) })),
    placeOf: (path) => own.placeOf(["spec", ...path]),
  };
}
