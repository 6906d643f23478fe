/** Kerf changes no deletion cost of a user's, and leaves none of its own behind. */
import type { SteeredNode } from "../../runtime/environment.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { ANNOTATION, SHUNNED_TAINT } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { isKind } from "../world/api/admission.ts";
import { annotationOf, controllerOf, hasTaint, isDeleting } from "../world/api/facts.ts";
import type { Pod } from "../world/api/objects.ts";
import type { Evidence } from "./evidence.ts";

/** Time enough to take the marks off a node's pods. */
const SLACK_MS = MINUTE;

const markOf = (pod: Pod) => annotationOf(pod, ANNOTATION.deletionCostMark);

function usersCostOf(pod: Pod): string | undefined {
  const cost = annotationOf(pod, ANNOTATION.deletionCost);
  return cost === markOf(pod) ? undefined : cost;
}

/** kube-scheduler spreads every workload over zones by this much, so one with more pods counts as spread. */
const DEFAULT_SKEW = 5;

const isKeptApart = ({ spec }: Pod): boolean =>
  Boolean(spec.topologySpreadConstraints?.length) || spec.affinity?.podAntiAffinity !== undefined;

export class SteeringMarks {
  /** By node, the last pass that wanted each mark. */
  readonly #costedAtMs = new Map<string | undefined, number>();
  readonly #shunnedAtMs = new Map<string | undefined, number>();

  constructor(private readonly evidence: Evidence) {
    evidence.world.hooks.on("change", ({ before, after, by }) => {
      if (!before || !after || !isKind(before, "Pod") || !isKind(after, "Pod") || !isKerf(by)) return;
      const [was, is] = [usersCostOf(before), usersCostOf(after)];
      if (was !== is)
        evidence.fail(
          "intent",
          `${after.metadata.name}'s own deletion cost went from ${was ?? "none"} to ${is ?? "none"}`,
        );
    });
  }

  notePass(steered: readonly SteeredNode[]): void {
    const { nowMs } = this.evidence.world.time;
    for (const { node, deletionCost, shunned } of steered) {
      if (deletionCost !== undefined) this.#costedAtMs.set(node, nowMs);
      if (shunned) this.#shunnedAtMs.set(node, nowMs);
    }
  }

  /** Names a mark that has outlasted its steering. */
  leftOver(): string | undefined {
    const { cluster, time } = this.evidence.world;
    const isOver = (atMs = -Infinity) => atMs + SLACK_MS < time.nowMs;
    const isOnSteered = (pod: Pod) => !isOver(this.#costedAtMs.get(pod.spec.nodeName));
    const pods = cluster.pods.all();
    const isLarge = (pod: Pod) =>
      pods.filter((other) => controllerOf(other)?.uid === controllerOf(pod)?.uid).length > DEFAULT_SKEW;
    // Where a spread workload has a pod on a steered node, its other pods may take turns with that one.
    const inTurns = new Set(
      pods.flatMap((pod) => (isOnSteered(pod) && (isKeptApart(pod) || isLarge(pod)) && controllerOf(pod)?.uid) || []),
    );
    const mayBeMarked = (pod: Pod) => isDeleting(pod) || isOnSteered(pod) || inTurns.has(controllerOf(pod)?.uid ?? "");
    const pod = pods.find((pod) => markOf(pod) !== undefined && !mayBeMarked(pod));
    if (pod) return `${pod.metadata.name} still has ${ANNOTATION.deletionCostMark}, on a node that is not steered`;
    const node = cluster.nodes
      .all()
      .find((node) => hasTaint(node, SHUNNED_TAINT.key) && isOver(this.#shunnedAtMs.get(node.metadata.name)));
    return node && `${node.metadata.name} still has the taint ${SHUNNED_TAINT.key}`;
  }
}
