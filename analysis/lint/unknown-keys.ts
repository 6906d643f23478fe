/** What a manifest says that nothing reads. `kerf lint` reports it, and a what-if refuses it. */
import { rawKeyOf, valueAt } from "../../producers/normalize/raw.ts";
import { USER_DATA_HASH } from "../../producers/slim.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { PoolAnnotations } from "../../schemas/kube/pool-settings.ts";
import { fieldOf, showValue } from "../../schemas/problem.ts";
import { own } from "../../schemas/values/scalars.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import { didYouMean, misspelt } from "../near.ts";
import { CHOICES, knownFieldsOf, KUBELET, type EditedKind, type Fields } from "./known-fields.ts";
import type { Found } from "./workloads.ts";

type Faults = Generator<Pick<Found, "field" | "message" | "fix">, void, undefined>;

export const POOL_SETTINGS = Object.keys(PoolAnnotations.shape).filter((key) => key.startsWith("kerf.dev/"));
const ON_POOL = "metadata.annotations";
const ON_NODES = "spec.template.metadata.annotations";
/** The annotations that are read, by where they are read. */
const READ_IN: Readonly<Record<string, readonly string[]>> = {
  [ON_POOL]: POOL_SETTINGS,
  [ON_NODES]: [ANNOTATION.repair, ANNOTATION.doNotDisrupt],
};
const READ = Object.values(READ_IN).flat();

export function mappingAt(raw: unknown, path: string): Record<string, unknown> {
  const value = valueAt(raw, ...path.split(".").filter(Boolean));
  return isMapping(value) ? value : {};
}

/** `emptyafter` for both `emptyAfter` and `kerf.dev/empty-after`. */
const lettersOf = (key: string): string => key.replace(/^.*\/|-/g, "").toLowerCase();

/** Where a key that is at the wrong depth belongs. */
function homesOf(kind: EditedKind, fields: Fields, key: string): string[] {
  const homes = [...fields].flatMap(([path, keys]) => (keys.includes(key) ? (path ? `${path}.${key}` : key) : []));
  if (kind !== "NodePool") return homes;
  if (key === "kubelet") return [`the EC2NodeClass's ${KUBELET}`];
  const settings = POOL_SETTINGS.filter((setting) => lettersOf(setting) === lettersOf(key));
  return [...homes, ...settings.map((setting) => `${ON_POOL}[${setting}]`)];
}

function* ofFields(kind: EditedKind, fields: Fields, value: unknown, steps: PropertyKey[]): Faults {
  const path = steps.filter((step) => typeof step === "string").join(".");
  const [known, choices] = [fields.get(path), own(CHOICES, path)];
  if (choices && typeof value === "string" && !choices.includes(value)) {
    const fix = didYouMean(value, choices) ?? `It takes ${choices.join(", ")}.`;
    yield { field: fieldOf(steps), message: `It has no value ${showValue(value)}.`, fix };
  }
  if (!known) return;
  if (Array.isArray(value))
    for (const [at, item] of value.entries()) yield* ofFields(kind, fields, item, [...steps, at]);
  if (!isMapping(value)) return;
  for (const [key, field] of Object.entries(value)) {
    if (known.includes(key)) {
      yield* ofFields(kind, fields, field, [...steps, key]);
      continue;
    }
    const homes = homesOf(kind, fields, key);
    if (path === KUBELET && homes.length === 0 && !misspelt(key, known)) continue;
    const fix =
      homes.length > 0
        ? `Move it to ${homes.join(" or ")}.`
        : (didYouMean(key, known) ?? `${path || "It"} takes ${known.join(", ")}.`);
    const message = `${kind === "EC2NodeClass" ? "An" : "A"} ${kind} has no such field.`;
    yield { field: fieldOf([...steps, key]), message, fix };
  }
}

const isKerfs = (key: string): boolean => /^kerf[./]/i.test(key);

/** An annotation of someone else's is none of Kerf's business, unless it is but a slip from one that Kerf reads. */
function* ofPoolKeys(raw: unknown, path: string): Faults {
  for (const key of Object.keys(mappingAt(raw, path))) {
    if (own(READ_IN, path)?.includes(key)) continue;
    const field = `${path}[${key}]`;
    const home = Object.keys(READ_IN).find((each) => own(READ_IN, each)?.includes(key));
    const meant = misspelt(key.replace(/^karpenter\.sh\//, "kerf.dev/"), POOL_SETTINGS) ?? misspelt(key, READ);
    if (home) yield { field, message: "Kerf does not read it here.", fix: `Move it to the NodePool's ${home}.` };
    else if (path.endsWith("annotations") && (meant !== undefined || isKerfs(key))) {
      const fix = didYouMean(meant ?? key, READ) ?? `A NodePool takes ${POOL_SETTINGS.join(", ")}.`;
      yield { field, message: "Kerf has no such setting.", fix };
    }
  }
}

function* ofAnnotations(kind: EditedKind, raw: unknown): Faults {
  if (kind === "NodePool") {
    for (const path of [ON_POOL, ON_NODES, "metadata.labels", "spec.template.metadata.labels"])
      yield* ofPoolKeys(raw, path);
    return;
  }
  for (const key of Object.keys(mappingAt(raw, ON_POOL)).filter((each) => isKerfs(each) && each !== USER_DATA_HASH))
    yield {
      field: `${ON_POOL}[${key}]`,
      message: "Kerf reads no setting on this kind.",
      fix: POOL_SETTINGS.includes(key) ? "Move it to a NodePool." : "Remove it.",
    };
}

export function unknownKeysIn(kind: EditedKind, raw: unknown): Found[] {
  const object = `${kind} ${rawKeyOf(kind, raw)}`;
  const under = (rule: Found["rule"], faults: Faults) => Array.from(faults, (fault) => ({ rule, object, ...fault }));
  return [
    ...under("IgnoredField", ofFields(kind, knownFieldsOf(kind, raw), raw, [])),
    ...under("IgnoredAnnotation", ofAnnotations(kind, raw)),
  ];
}
