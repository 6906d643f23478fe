import type { Foldable } from "../../projections/fold.ts";
import type { State } from "../../projections/state.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { ClassSpec } from "../../schemas/objects/node-class.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Pdb } from "../../schemas/objects/workloads.ts";
import type { Event } from "../../schemas/records.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { formatRequirement } from "../../schemas/values/requirements.ts";
import { formatAmount } from "../../schemas/values/scalars.ts";
import { formatDurationOrNever, formatTime } from "../../schemas/values/time.ts";
import type { Step } from "./explanation.ts";

export const EDIT_TYPES: readonly Event["type"][] = ["NodePoolObserved", "EC2NodeClassObserved", "ClassResolved"];

export interface Edit extends Step {
  kind: "NodePool" | "EC2NodeClass" | "PodDisruptionBudget";
  key: string;
  /** Whether it changes what would be launched, as opposed to when nodes may go. */
  reshapes: boolean;
}

const changedKeys = <T extends object>(before: T, after: T, keys: readonly (keyof T & string)[]) =>
  keys.filter((key) => !sameValue(before[key], after[key]));

function requirementChanges({ template: before }: NodePool, { template: after }: NodePool): string[] {
  const [was, now] = [before.requirements.map(formatRequirement), after.requirements.map(formatRequirement)];
  const added = now.filter((each) => !was.includes(each)).map((each) => `now requires ${each}`);
  return added.length > 0 ? added : was.filter((each) => !now.includes(each)).map((each) => `drops ${each}`);
}

const TEMPLATE_FIELDS = [
  "labels",
  "annotations",
  "taints",
  "startupTaints",
  "nodeClassRef",
  "expireAfter",
  "terminationGracePeriodMs",
] as const;

/** Nothing, where only its status has changed. */
export function poolChanges(before: NodePool, after: NodePool): string[] {
  const others = [
    ...changedKeys(before.template, after.template, TEMPLATE_FIELDS).map((key) => key.replace(/Ms$/, "")),
    ...changedKeys(before, after, ["budgets", "limits", "weight", "replicas"]),
    ...(sameValue(before.settings, after.settings) ? [] : ["its kerf.dev annotations"]),
  ];
  return [
    ...requirementChanges(before, after),
    ...(before.consolidateAfter === after.consolidateAfter
      ? []
      : [
          `consolidateAfter goes from ${formatDurationOrNever(before.consolidateAfter)} to ${formatDurationOrNever(after.consolidateAfter)}`,
        ]),
    ...(before.consolidationPolicy === after.consolidationPolicy
      ? []
      : [`consolidationPolicy is now ${after.consolidationPolicy}`]),
    ...(others.length > 0 ? [`changes ${others.join(", ")}`] : []),
  ];
}

const pdbRule = ({ minAvailable, maxUnavailable }: Pdb): string =>
  maxUnavailable
    ? `maxUnavailable is ${formatAmount(maxUnavailable)}`
    : `minAvailable is ${minAvailable ? formatAmount(minAvailable) : "unset"}`;

/** Such as ` by argocd (generation 3)`. */
export const authorship = ({ fieldManager, generation }: { fieldManager?: string; generation?: number }): string =>
  `${fieldManager ? ` by ${fieldManager}` : ""}${generation === undefined ? "" : ` (generation ${generation})`}`;

/** The edits of pools, classes and PDBs, as opposed to the updates of their status. */
export class Edits {
  readonly all: Edit[] = [];

  /** Takes the state as it is before the record. */
  add(state: State, { type, data, seq, atMs }: Foldable): void {
    const note = (kind: Edit["kind"], key: string, reshapes: boolean, what: string) =>
      this.all.push({
        seq,
        at: formatTime(atMs),
        topic: "edit",
        summary: `${kind} ${key} ${what}`,
        kind,
        key,
        reshapes,
      });
    if (type === "NodePoolObserved") {
      const before = state.pools.get(data.name);
      const changes = before ? poolChanges(before, data) : [];
      const reshapes = !sameValue(before?.template, data.template);
      if (changes.length > 0)
        note("NodePool", data.name, reshapes, `is edited${authorship(data)}: ${changes.join("; ")}`);
    }
    if (type === "EC2NodeClassObserved") {
      const before = state.classes.get(data.name);
      const fields = before ? changedKeys(before, data, ClassSpec.keyof().options) : [];
      const named = fields.filter((field) => field !== "digest").map((field) => field.replace(/Hash$/, ""));
      if (named.length > 0)
        note("EC2NodeClass", data.name, true, `is edited${authorship(data)}: changes ${named.join(", ")}`);
      // Karpenter's findings, which are all that an observer without AWS has.
      else if (
        before &&
        !state.resolutions.has(data.name) &&
        !sameValue(before.status.images, data.status.images) &&
        before.status.images.length > 0
      )
        note("EC2NodeClass", data.name, true, "now selects other images");
    }
    if (type === "ClassResolved") {
      const before = state.resolutions.get(data.name);
      const ids = (items: readonly { id: string }[]) => items.map(({ id }) => id).sort();
      const others = (["images", "subnets", "securityGroups"] as const).filter(
        (field) => before?.digest === data.digest && !sameValue(ids(before[field]), ids(data[field])),
      );
      if (others.length > 0) note("EC2NodeClass", data.name, true, `now selects other ${others.join(" and ")}`);
    }
    if (type === "PodDisruptionBudgetObserved") {
      const before = state.pdbs.get(keyOf(data));
      if (!before || changedKeys(before, data, ["minAvailable", "maxUnavailable", "selector"]).length > 0)
        note(
          "PodDisruptionBudget",
          keyOf(data),
          false,
          `is ${before ? "edited" : "first seen, as written"}${authorship(data)}: ${pdbRule(data)}`,
        );
    }
  }
}
