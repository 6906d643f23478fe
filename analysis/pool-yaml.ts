import { dump } from "js-yaml";
import { isMapping } from "../schemas/kube/fields.ts";
import type { NodePool } from "../schemas/objects/node-pool.ts";
import { printable } from "../schemas/values/text.ts";
import { poolManifest } from "../simulator/world/staging/restore/pools.ts";

/** Empty, these lists say something, or are required. */
const KEPT_EMPTY = ["budgets", "requirements"];

const isEmpty = (value: unknown): boolean =>
  value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);

function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pruned);
  if (!isMapping(value)) return value;
  const fields = Object.entries(value).map(([key, field]) => [key, pruned(field)] as const);
  return Object.fromEntries(fields.filter(([key, field]) => KEPT_EMPTY.includes(key) || !isEmpty(field)));
}

/** A pool as Kerf reads it, ready to edit for a what-if. Of its own labels and annotations Kerf keeps only its settings. */
export function poolYaml(pool: NodePool): string {
  const { apiVersion, kind, metadata, spec } = poolManifest(pool);
  const manifest = { apiVersion, kind, metadata: { name: metadata.name, annotations: metadata.annotations }, spec };
  const faults = [pool.badBudget, pool.badSetting].flatMap((problem) =>
    problem ? `# Not as in the cluster, where ${printable(`${problem.field} ${problem.message}`)}\n` : [],
  );
  return faults.join("") + dump(pruned(manifest), { lineWidth: -1 });
}
