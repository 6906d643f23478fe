/** A pod must not lose its work for price, nor to drift or expiry before its time is up, nor move to a lighter pool. */
import { normalize } from "../../producers/normalize/index.ts";
import type { Command } from "../../schemas/commands/index.ts";
import { isForced } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import { formatDuration, HOUR, MINUTE } from "../../schemas/values/time.ts";
import { ANNOTATION, LABEL, TAG } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { annotationOf, controllerOf, hasEnded, isDeleting } from "../world/api/facts.ts";
import type { Evidence, Tick } from "./evidence.ts";

const LONGEST_WAIT_MS = 6 * HOUR;
/** The taint that shows a wait can follow its start, if an earlier write is being tried again. */
const TAINTED_WITHIN_MS = MINUTE;

function checkWeights(evidence: Evidence, { pool, launch, moves }: Repack, { asOfMs }: Tick): void {
  const weightsOf = (name: string | undefined) => evidence.poolSince(name, asOfMs).map(({ weight }) => weight);
  const poolOfNode = (name: string) => evidence.world.cluster.nodes.get(name)?.metadata.labels[LABEL.nodePool];
  const destinations = new Set([...launch.map((node) => node.pool), ...moves.map(({ to }) => poolOfNode(to))]);
  const own = weightsOf(pool);
  for (const name of destinations) {
    const other = weightsOf(name);
    if (own.length > 0 && other.length > 0 && Math.max(...other) < Math.min(...own))
      evidence.fail("intent", `a plan moves pods for price from NodePool ${pool} to the lighter ${name ?? ""}`);
  }
}

export function checkIntent(evidence: Evidence): (commands: readonly Command[], tick: Tick) => void {
  const { world } = evidence;
  /** By instance: Kerf's own choice to drain it. */
  const going = new Map<string, { isForPrice: boolean; graceMs: number }>();
  /** By node: when Kerf first steered pods away from it. It cannot have waited for longer. */
  const markedAtMs = new Map<string, number>();
  world.hooks.on("podDeletion", ({ pod, by }) => {
    const instance = world.instance(pod.spec.nodeName ?? "");
    const node = world.cluster.nodes.get(pod.spec.nodeName);
    if (!isKerf(by) || hasEnded(pod) || isDeleting(pod) || !instance || !node || isDeleting(node)) return;
    const choice = going.get(instance.id);
    if (!choice || !evidence.removals.has(instance.id)) return;
    const claim = world.cluster.of("NodeClaim").get(instance.tags[TAG.nodeClaim]);
    // A surged pod has no controller, but a successor.
    const owner = annotationOf(pod, ANNOTATION.surged) ? "ReplicaSet" : (controllerOf(pod)?.kind ?? "Job");
    const isLost = owner === "Job" && annotationOf(pod, ANNOTATION.restartable) !== "true";
    if (!isLost || !claim || isDeleting(claim)) return;
    const evicted = `${pod.metadata.name}, which cannot be restarted, was evicted`;
    if (choice.isForPrice) return evidence.fail("intent", `${evicted} for price`);
    const own = normalize("NodeClaim", claim);
    const graceMs = Math.min(choice.graceMs, (own.ok ? own.entity.terminationGracePeriodMs : undefined) ?? Infinity);
    const waitedMs = world.time.nowMs - (markedAtMs.get(node.metadata.name) ?? world.time.nowMs);
    // A protected pod is deleted its own grace period ahead of the drain's deadline, which invariant 1 checks.
    const isProtected = annotationOf(pod, ANNOTATION.doNotDisrupt) === "true";
    if (!isProtected && waitedMs + TAINTED_WITHIN_MS < Math.min(LONGEST_WAIT_MS, graceMs))
      evidence.fail("intent", `${evicted} for drift or expiry after only ${formatDuration(waitedMs)}`);
  });

  return (commands, tick) => {
    for (const command of commands) {
      if (command.type === "Repack" && command.remove.every(({ reason }) => reason.kind === "Underutilized"))
        checkWeights(evidence, command, tick);
      if (
        command.type === "MarkNode" &&
        ["leaving", "closed"].includes(command.mark) &&
        !markedAtMs.has(command.node.name)
      )
        markedAtMs.set(command.node.name, world.time.nowMs);
      for (const { instanceId, reason, pool } of command.type === "Disrupt" ? command.remove : []) {
        const graces = evidence
          .poolSince(pool, tick.asOfMs)
          .map(({ template }) => template.terminationGracePeriodMs ?? Infinity);
        if (["Underutilized", "Drifted", "Expired"].includes(reason.kind) && !isForced(reason))
          going.set(instanceId, { isForPrice: reason.kind === "Underutilized", graceMs: Math.min(...graces) });
        else going.delete(instanceId);
      }
    }
  };
}
