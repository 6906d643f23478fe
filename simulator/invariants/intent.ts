/** What must not happen for price: a pod loses its work, or moves to a lighter pool. */
import type { Command } from "../../schemas/commands/index.ts";
import type { Repack } from "../../schemas/repack.ts";
import { ANNOTATION, LABEL, TAG } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { annotationOf, controllerOf, hasEnded, isDeleting } from "../world/api/facts.ts";
import type { Evidence, Tick } from "./evidence.ts";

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
  const goingForPrice = new Set<string>();
  world.hooks.on("podDeletion", ({ pod, by }) => {
    const instance = world.instance(pod.spec.nodeName ?? "");
    const node = world.cluster.nodes.get(pod.spec.nodeName);
    if (!isKerf(by) || hasEnded(pod) || isDeleting(pod) || !instance || !node || isDeleting(node)) return;
    if (!goingForPrice.has(instance.id) || !evidence.removals.has(instance.id)) return;
    const claim = world.cluster.of("NodeClaim").get(instance.tags[TAG.nodeClaim]);
    const isLost = (controllerOf(pod)?.kind ?? "Job") === "Job" && annotationOf(pod, ANNOTATION.restartable) !== "true";
    if (isLost && claim && !isDeleting(claim))
      evidence.fail("intent", `${pod.metadata.name}, which cannot be restarted, was evicted for price`);
  });

  return (commands, tick) => {
    for (const command of commands) {
      if (command.type === "Repack" && command.remove.every(({ reason }) => reason.kind === "Underutilized"))
        checkWeights(evidence, command, tick);
      for (const { instanceId, reason } of command.type === "Disrupt" ? command.remove : [])
        if (reason.kind === "Underutilized") goingForPrice.add(instanceId);
        else goingForPrice.delete(instanceId);
    }
  };
}
