import { InputError } from "../../schemas/errors.ts";
import { showValue } from "../../schemas/problem.ts";
import { listed } from "../../schemas/values/text.ts";
import { ANNOTATION } from "../../schemas/well-known.ts";
import { mergePatch, withoutNulls } from "../../simulator/world/api/admission.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { misspelt } from "../near.ts";
import { givenOf, placed, refusal } from "./given.ts";

const SETTINGS = [
  "emptyAfter",
  "unusedAfter",
  "buyAhead",
  "steerScaleDown",
  "minSaving",
  "preferences",
  "timezone",
  "pause",
  "repair",
  "repairAfter",
  "repairBreaker",
  "rebalance",
  "surge",
] as const;
const FIELDS = [
  "spec.disruption.consolidateAfter",
  "spec.disruption.consolidationPolicy",
  "spec.disruption.budgets",
  "spec.template.spec.expireAfter",
  "spec.template.spec.terminationGracePeriod",
  "spec.weight",
];
const KEYS = [
  ...FIELDS.map((field) => field.split(".").at(-1) ?? ""),
  "limits.RESOURCE",
  ...SETTINGS.map((name) => ANNOTATION[name]),
];

/** A field goes by any end of its path, and a setting by its annotation or its name in the config file. */
function pathOf(key: string): string[] | undefined {
  const setting = SETTINGS.find(
    (name) => [name, `poolDefaults.${name}`, ANNOTATION[name]].includes(key) || `kerf.dev/${key}` === ANNOTATION[name],
  );
  if (setting) return ["metadata", "annotations", ANNOTATION[setting]];
  const resource = /^(?:spec\.)?limits\.(.+)$/.exec(key)?.[1];
  return resource ? ["spec", "limits", resource] : FIELDS.find((field) => `.${field}`.endsWith(`.${key}`))?.split(".");
}

/** One `--set`. Without a `pool` it is for all. */
export interface Assignment {
  text: string;
  pool?: string;
  patch: unknown;
}

export function assignmentOf(text: string): Assignment {
  const [, pool, key, value] = /^(?:([^:=]+):)?([^:=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined)
    throw new InputError(`--set: ${showValue(text)} is not KEY=VALUE or POOL:KEY=VALUE`);
  const path = pathOf(key.trim());
  if (!path) {
    const meant = misspelt(key, [...KEYS, ...SETTINGS, ...FIELDS, "limits.cpu", "limits.memory"]);
    const hint = meant === undefined ? `The keys are ${listed(KEYS)}` : `Did you mean ${meant}?`;
    throw new InputError(`--set: there is no key ${showValue(key)}. ${hint}`);
  }
  const field = path.at(-1);
  const typed =
    field === "budgets" ? [{ nodes: value }] : field === "weight" && /^\d+$/.test(value) ? Number(value) : value;
  const patch = path.reduceRight<unknown>((inner, name) => ({ [name]: inner }), value === "" ? null : typed);
  return { text, pool, patch };
}

export const isFor = ({ pool }: Assignment, { metadata: { name } }: Manifest): boolean => (pool ?? name) === name;

/** Refuses an assignment for a pool that there never is. */
export function poolsFor(assignment: Assignment, pools: readonly Manifest[]): Manifest[] {
  const { text, pool } = assignment;
  const found = pools.filter((each) => isFor(assignment, each));
  if (found.length > 0) return found;
  const names = [...new Set(pools.map(({ metadata }) => metadata.name))];
  const known = names.length > 0 ? `. The pools are ${listed(names)}` : "";
  throw new InputError(`--set ${text}: there is no NodePool${pool === undefined ? "" : ` ${showValue(pool)}`}${known}`);
}

export function assigned(pool: Manifest, { text, patch }: Assignment): Manifest {
  try {
    const { manifest, problems } = givenOf("NodePool", mergePatch(withoutNulls(pool), patch));
    if (problems[0]) throw refusal(`NodePool ${pool.metadata.name}`, problems[0]);
    return manifest;
  } catch (error) {
    throw placed(`--set ${text}`, error);
  }
}
