import type { State } from "../../projections/state.ts";
import { LINT_RULES, type Lint } from "../../schemas/lint.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { lintBudgets } from "./budgets.ts";
import { lintBuffers } from "./buffers.ts";
import { lintDeviceClaims } from "./devices.ts";
import { Manifests } from "./manifests.ts";
import { lintOverlays } from "./overlays.ts";
import { lintPdbs } from "./pdbs.ts";
import { lintClocks, lintWorkload } from "./pods.ts";
import { lintPool, lintUnusable } from "./pools.ts";
import { lintWindows } from "./windows.ts";
import { workloadsOf, type Found } from "./workloads.ts";

/** Settings that cannot do what they seem to. `manifests` adds what only a dump's own objects show. */
export function lintOf(state: State, manifests = new Manifests()): Lint {
  const workloads = workloadsOf(state, manifests.templates);
  const unusable = [...lintUnusable(state)];
  const isNews = ({ object, field }: Found) => !unusable.some((each) => each.object === object && each.field === field);
  const found = [
    ...unusable,
    ...lintPdbs(state, workloads),
    ...state.pools.values().flatMap((pool) => [...lintPool(state, pool), ...lintBudgets(state, pool)]),
    ...lintWindows(state, workloads),
    ...lintOverlays(state),
    ...lintClocks(state, manifests.cronJobs),
    ...workloads.flatMap((workload) => [...lintWorkload(state, workload)]),
    ...lintBuffers(state),
    ...lintDeviceClaims(state, workloads),
    ...manifests.findings.filter(isNews),
  ];
  // Replicas, and a template with its pods, say the same thing many times.
  const distinct = new Map(
    found.map((each) => [JSON.stringify([each.rule, each.object, each.field, each.message]), each]),
  );
  const all = Array.from(distinct.values(), ({ rule, ...rest }) => ({ rule, severity: LINT_RULES[rule], ...rest }));
  const errors = all.filter(({ severity }) => severity === "error");
  const warnings = all.filter(({ severity }) => severity === "warning");
  return {
    at: formatTime(state.nowMs),
    errors: errors.length,
    warnings: warnings.length,
    findings: [...errors, ...warnings],
  };
}
