/** For each thing that holds a node, the edit that lifts it. A simulation applies the very patch that is printed. */
import type { State } from "../../projections/state.ts";
import { causeOf, workloadOf } from "../../projections/waste.ts";
import { keyOf, splitKey } from "../../schemas/objects/common.ts";
import type { Budget, NodePool } from "../../schemas/objects/node-pool.ts";
import { isFinished, type Pod } from "../../schemas/objects/pod.ts";
import { settingOf } from "../../schemas/settings.ts";
import { countOf } from "../../schemas/values/scalars.ts";
import { shellWord } from "../../schemas/values/text.ts";
import { formatDuration, MINUTE } from "../../schemas/values/time.ts";
import { ANNOTATION, LABEL } from "../../schemas/well-known.ts";
import { budgetManifest } from "../../simulator/world/staging/restore/pools.ts";
import type { Hold } from "../waste/holds.ts";

const SHORT_WAIT_MS = MINUTE;
const SHORT_WAIT = formatDuration(SHORT_WAIT_MS);
const OPEN_BUDGET = { percent: 10 };
/** A patch of their template replaces the pods that run. */
const ROLLING_KINDS = ["Deployment", "StatefulSet", "DaemonSet"];

export interface Edit {
  /** Starts with a verb, in lower case. No two edits share one. */
  title: string;
  lines: string[];
  risk: string;
  /** JSON merge patches, by kind and key, such as `NodePool default`. */
  patches: [id: string, patch: unknown][];
  /** What it makes of the pods of one workload. */
  pods?: { workload: string; fields: Partial<Pod> };
}
type Means = Pick<Edit, "lines" | "patches" | "pods">;

function kubectl(verb: string, kind: string, keys: readonly string[], ...words: string[]): string {
  const { namespace } = splitKey(keys[0] ?? "");
  const objects = keys.map((key) => `${kind.toLowerCase()}/${splitKey(key).name}`);
  return ["kubectl", verb, ...objects, ...(namespace ? ["-n", namespace] : []), ...words].map(shellWord).join(" ");
}

const patching = (kind: string, key: string, patch: unknown): Means => ({
  lines: [kubectl("patch", kind, [key], "--type", "merge", "-p", JSON.stringify(patch))],
  patches: [[`${kind} ${key}`, patch]],
});

const annotation = (key: string, value: string | null) => ({ metadata: { annotations: { [key]: value } } });

const landedAtMs = ({ status, createdAtMs }: Pod): number => status.boundAtMs ?? createdAtMs ?? 0;

/** Undefined where the workload is gone, or has been edited already. */
function annotating(state: State, workload: string, key: string, value: string | null, fields: Partial<Pod>) {
  const [, kind = "", name = ""] = /^(\S+) (.*)$/s.exec(workload) ?? [];
  const isToChange = (pod: Pod) => Object.entries(fields).some(([field, to]) => pod[field as keyof Pod] !== to);
  const own = state.pods.values().filter((pod) => workloadOf(pod) === workload);
  const running = own.filter((pod) => !isFinished(pod));
  const [keys, pods] = [running.filter(isToChange).map(keyOf), { workload, fields }];
  const spec = { template: annotation(key, value) };
  const atOnce =
    keys.length > 0 ? [kubectl("annotate", "Pod", keys, "--overwrite", value ? `${key}=${value}` : `${key}-`)] : [];
  if (kind === "CronJob") {
    // Its earlier runs still count against the node, so the newest shows whether the edit was made.
    const newest = own.toSorted((a, b) => landedAtMs(a) - landedAtMs(b)).at(-1);
    if (keys.length === 0 && newest && !isToChange(newest)) return undefined;
    const { lines, patches } = patching(kind, name, { spec: { jobTemplate: { spec } } });
    return { lines: [...lines, ...atOnce], patches, pods };
  }
  if (keys.length === 0 && kind !== "Jobs") return undefined;
  if (ROLLING_KINDS.includes(kind)) return { ...patching(kind, name, { spec }), patches: [], pods };
  const change = value ? `add ${key}: "${value}" to` : `take ${key} out of`;
  return {
    lines: [...atOnce, `# For later pods, ${change} metadata.annotations in their template.`],
    patches: [],
    pods,
  };
}

const restartOf = (workload: string): string =>
  ROLLING_KINDS.some((kind) => workload.startsWith(`${kind} `)) ? " The edit itself restarts its pods once." : "";

const isShut = ({ nodes, reasons }: Budget): boolean =>
  countOf(nodes, 1) === 0 && (reasons?.some((reason) => reason !== "Drifted") ?? true);
export const isAlwaysShut = ({ budgets }: NodePool): boolean => budgets.some((each) => isShut(each) && !each.window);

function ofPool(state: State, pool: NodePool, { verdict }: Hold): Edit | undefined {
  const [cause, { name }] = [causeOf(verdict), pool];
  const disruption = (fields: object) => patching("NodePool", name, { spec: { disruption: fields } });
  if (cause.kind === "Budget" && pool.budgets.some(isShut) && !pool.badBudget) {
    const budgets = pool.budgets.map((each) => budgetManifest(isShut(each) ? { ...each, nodes: OPEN_BUDGET } : each));
    return {
      title: `raise the budget of zero in NodePool ${name} to ${OPEN_BUDGET.percent}%`,
      risk: "Nodes are then removed and their pods evicted at times when that budget forbade it, for drift too if it covered that.",
      ...disruption({ budgets }),
    };
  }
  if (cause.kind === "Paused") {
    const paused = settingOf(state.facts.settings, pool, "pause");
    const left = paused.filter((concern) => concern !== "consolidation" && concern !== "emptiness");
    if (left.length === paused.length) return undefined;
    return {
      title: `end the pause on removing nodes in NodePool ${name}`,
      risk: "Pods are evicted again when nodes are repacked. Find out first why it was paused.",
      ...patching("NodePool", name, annotation(ANNOTATION.pause, left.join())),
    };
  }
  if (cause.kind !== "Policy" && cause.kind !== "ConsolidateAfter") return undefined;
  if (cause.setting === "consolidationPolicy") {
    if (pool.consolidationPolicy !== "WhenEmpty") return undefined;
    return {
      title: `let NodePool ${name} repack nodes that are in use`,
      risk: "Running pods are evicted to fill fewer nodes, within your disruption budgets.",
      ...disruption({ consolidationPolicy: "WhenEmptyOrUnderutilized" }),
    };
  }
  const isOfEmpty = cause.setting === ANNOTATION.emptyAfter;
  const wait = isOfEmpty ? settingOf(state.facts.settings, pool, "emptyAfter") : pool.consolidateAfter;
  if (cause.setting === ANNOTATION.unusedAfter || (wait !== "Never" && (wait ?? 0) <= SHORT_WAIT_MS)) return undefined;
  return {
    title: `shorten ${cause.setting} in NodePool ${name} to ${SHORT_WAIT}`,
    risk: `Spare nodes go sooner, so pods wait for a new one more often${isOfEmpty ? "" : ", and are moved more often"}.`,
    ...(isOfEmpty
      ? patching("NodePool", name, annotation(ANNOTATION.emptyAfter, SHORT_WAIT))
      : disruption({ consolidateAfter: SHORT_WAIT })),
  };
}

function ofPdb(state: State, keys: readonly string[]): Edit | undefined {
  const [key = "", pdb] = [keys[0], state.pdbs.get(keys[0] ?? "")];
  // One that would allow an eviction with all its pods ready is held up by sick pods, and not by what it says.
  const allowsSome = pdb?.maxUnavailable
    ? countOf(pdb.maxUnavailable, 1) > 0
    : pdb?.status && pdb.status.desiredHealthy < pdb.status.expectedPods;
  if (!pdb || keys.length > 1 || allowsSome) return undefined;
  return {
    title: `let PodDisruptionBudget ${key} allow one eviction at a time`,
    risk: "One of its pods may be down while it moves. For a lone replica that can be a short outage.",
    ...patching("PodDisruptionBudget", key, { spec: { minAvailable: null, maxUnavailable: 1 } }),
  };
}

function ofNodes(state: State, pool: string): Edit | undefined {
  const nodes = state.nodes
    .values()
    .filter(({ doNotDisrupt, labels }) => doNotDisrupt && labels[LABEL.nodePool] === pool);
  const names = nodes.map(({ name }) => name);
  if (names.length === 0) return undefined;
  return {
    title: `take do-not-disrupt off the nodes of NodePool ${pool}`,
    risk: "Those nodes may be drained and removed. Find out first who protected them, and why.",
    lines: [kubectl("annotate", "Node", names, `${ANNOTATION.doNotDisrupt}-`)],
    patches: names.map((name) => [`Node ${name}`, annotation(ANNOTATION.doNotDisrupt, null)]),
  };
}

/** Undefined where no edit of the cluster as `state` shows it would lift the hold. */
export function editFor(state: State, poolName: string, hold: Hold): Edit | undefined {
  const [{ kind, name }, cause] = [hold.culprit, causeOf(hold.verdict)];
  const ofPods = (title: string, risk: string, key: string, value: string | null, fields: Partial<Pod>) => {
    const means = annotating(state, name, key, value, fields);
    return means && { title, risk: risk + restartOf(name), ...means };
  };
  if (cause.kind === "PodDisruptionBudget") return ofPdb(state, cause.pdbs);
  if (cause.kind === "DoNotDisrupt" && cause.pod === undefined) return ofNodes(state, poolName);
  if (kind === "DoNotDisrupt") {
    const risk = "Its pods may be evicted in the middle of their work.";
    return ofPods(`take do-not-disrupt off ${name}`, risk, ANNOTATION.doNotDisrupt, null, { doNotDisrupt: undefined });
  }
  // Nothing would bring back a pod with no controller, so its saving would be work not done.
  if (kind === "NotRestartable" && !name.startsWith("Pod ")) {
    const risk = "An evicted pod starts again from the beginning, and counts towards its Job's limit of failures.";
    return ofPods(`let the pods of ${name} be restarted`, risk, ANNOTATION.restartable, "true", { restartable: true });
  }
  if (kind === "ClockResets") {
    const risk = "A node that they use may go between two of them, so one may wait for a new node.";
    const title = `keep the short-lived pods of ${name} from holding nodes`;
    return ofPods(title, risk, ANNOTATION.resetsClock, "false", { resetsClock: false });
  }
  const pool = state.pools.get(poolName);
  return pool && ofPool(state, pool, hold);
}
