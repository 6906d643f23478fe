/** Invariants 1, 3 and 4: what must not happen to pods and their volumes. */
import { normalize } from "../../producers/normalize/index.ts";
import { parseGoDuration, SECOND, wholeSeconds } from "../../schemas/values/time.ts";
import { ANNOTATION, DISRUPTED_TAINT, OUT_OF_SERVICE_TAINT, TAG } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { budgetsOf } from "../world/api/deletion.ts";
import { annotationOf, hasEnded, hasTaint, isDeleting, isHealthy, isReady, isWorkload } from "../world/api/facts.ts";
import { tolerationOf } from "../world/api/matching.ts";
import type { Pod } from "../world/api/objects.ts";
import type { Evidence } from "./evidence.ts";
import type { Surges } from "./surges.ts";

const nameOf = ({ metadata }: Pod): string => `${metadata.namespace ?? ""}/${metadata.name}`;
const timeOf = (text: string | undefined): number => (text === undefined ? Infinity : Date.parse(text));

/** A pod without a grace period leaves the API at once. If its kubelet is dead, only the instance's end stops it. */
export const isOrphan = ({ world }: Evidence, { metadata, spec }: Pod): boolean =>
  spec.terminationGracePeriodSeconds === 0 && !world.cluster.pods.withUid(metadata.uid);

/** Whether the deadline that the user set for a node's drain is at most `withinMs` away. */
export function isPastDeadline({ world, removals, logAtMs }: Evidence, nodeName: string, withinMs: number): boolean {
  const instance = world.instance(nodeName);
  const read = normalize("NodeClaim", world.cluster.of("NodeClaim").get(instance?.tags[TAG.nodeClaim]));
  if (!read.ok) return false;
  const { drainDeadlineMs, terminationGracePeriodMs = Infinity, deletedAtMs = Infinity } = read.entity;
  const nodeDeletedAtMs = timeOf(world.cluster.nodes.get(nodeName)?.metadata.deletionTimestamp);
  const { createdAtMs = Infinity, expireAfter } = read.entity;
  const expiredAtMs = expireAfter === "Never" ? Infinity : createdAtMs + expireAfter;
  const fromMs = Math.min(deletedAtMs, nodeDeletedAtMs, expiredAtMs, removals.get(instance?.id ?? "") ?? Infinity);
  return Math.max(world.time.nowMs, logAtMs) + withinMs >= (drainDeadlineMs ?? fromMs + terminationGracePeriodMs);
}

function checkEvictions(evidence: Evidence, isDoomed: (nodeName: string) => boolean, surges: Surges): void {
  const { cluster, hooks, time } = evidence.world;
  const protectedSinceMs = new Map<string, number>();
  const protectionOf = (pod: Pod | undefined) => pod && annotationOf(pod, ANNOTATION.doNotDisrupt);
  cluster.pods.onChange(({ before, after, object: { metadata } }) => {
    if (protectionOf(after) === undefined) protectedSinceMs.delete(metadata.uid);
    else if (protectionOf(before) !== protectionOf(after)) protectedSinceMs.set(metadata.uid, time.nowMs);
  });
  function isProtected(pod: Pod): boolean {
    const { uid, creationTimestamp } = pod.metadata;
    const text = protectionOf(pod) ?? "";
    const forMs = text === "true" ? Infinity : (parseGoDuration(text) ?? -Infinity);
    const wasKnown = (protectedSinceMs.get(uid) ?? Infinity) <= (evidence.decidedAtMs(uid) ?? Infinity);
    return (
      wasKnown && Math.max(time.nowMs, evidence.logAtMs) < timeOf(pod.status.startTime ?? creationTimestamp) + forMs
    );
  }

  hooks.on("podDeletion", ({ pod, evicted, by }) => {
    const { nodeName = "", terminationGracePeriodSeconds = 30 } = pod.spec;
    if (!isKerf(by) || isDeleting(pod) || hasEnded(pod)) return;
    if (isDoomed(nodeName) || isPastDeadline(evidence, nodeName, terminationGracePeriodSeconds * SECOND)) return;
    if (isProtected(pod)) evidence.fail(1, `${nameOf(pod)} was removed in spite of ${ANNOTATION.doNotDisrupt}`);
    const opened = surges.budgetOpenedFor(pod);
    if (opened)
      evidence.fail(1, `${nameOf(pod)} was surged past its PDB ${opened.metadata.name}, which allows nothing`);
    // Otherwise the Eviction API guards the PDBs itself.
    const [budget] = evicted || !isHealthy(pod) ? [] : budgetsOf(cluster, pod);
    if (budget) evidence.fail(1, `${nameOf(pod)} was deleted without asking its PDB ${budget.metadata.name}`);
  });
}

function checkTerminations(evidence: Evidence, isDoomed: (nodeName: string) => boolean): void {
  const { cluster, hooks, time } = evidence.world;
  const taintedAtMs = new Map<string, number>();
  cluster.nodes.onChange(({ after, object: { metadata } }) => {
    if (!hasTaint(after, DISRUPTED_TAINT.key)) taintedAtMs.delete(metadata.name);
    else if (!taintedAtMs.has(metadata.name)) taintedAtMs.set(metadata.name, wholeSeconds(time.nowMs));
  });
  const readyAtMs = new Map<string, number>();
  cluster.pods.onChange(({ after, object: { metadata } }) => {
    if (!after || !isReady(after)) readyAtMs.delete(metadata.uid);
    else if (!readyAtMs.has(metadata.uid)) readyAtMs.set(metadata.uid, time.nowMs);
  });
  hooks.on("termination", ({ instance: { id, nodeName }, pods, by }) => {
    if (!isKerf(by) || isDoomed(nodeName) || isPastDeadline(evidence, nodeName, 0)) return;
    // No taint keeps off a pod that tolerates it. One that came after the taint may go down, but only if it did not yet
    // serve when the termination was ordered: nothing can stop it from becoming ready while the call is on its way.
    const orderedAtMs = evidence.decidedAtMs(id) ?? Infinity;
    const isNewcomer = ({ spec, metadata }: Pod) =>
      tolerationOf(spec, DISRUPTED_TAINT) &&
      timeOf(metadata.creationTimestamp) >= (taintedAtMs.get(nodeName) ?? Infinity) &&
      (readyAtMs.get(metadata.uid) ?? Infinity) >= orderedAtMs;
    const victim = pods.find((pod) => isWorkload(pod) && !isNewcomer(pod) && !isOrphan(evidence, pod));
    if (victim) evidence.fail(3, `${id} (${nodeName}) was terminated under ${nameOf(victim)}`);
  });
}

function checkVolumes({ world, fail }: Evidence): void {
  const mayRun = (nodeName = "") => (world.instance(nodeName)?.state ?? "terminated") !== "terminated";
  world.hooks.on("detach", ({ volume, nodeName, forced, by }) => {
    if (isKerf(by) && forced && mayRun(nodeName)) fail(4, `${volume} was forced off ${nodeName}, which is not off`);
  });
  // These two make Kubernetes take a node's volumes for free.
  world.hooks.on("podDeletion", ({ pod, forced, by }) => {
    if (isKerf(by) && forced && !hasEnded(pod) && mayRun(pod.spec.nodeName))
      fail(4, `${nameOf(pod)} was forced out of ${pod.spec.nodeName ?? ""}, which is not off`);
  });
  world.cluster.nodes.onChange(({ after, object: { metadata }, by }) => {
    if (isKerf(by) && hasTaint(after, OUT_OF_SERVICE_TAINT.key) && mayRun(metadata.name))
      fail(4, `Node ${metadata.name} was marked out of service before it was off`);
    if (isKerf(by) && !after && mayRun(metadata.name)) fail(4, `Node ${metadata.name} was released before it was off`);
  });
}

export function checkPods(evidence: Evidence, isDoomed: (nodeName: string) => boolean, surges: Surges): void {
  checkEvictions(evidence, isDoomed, surges);
  checkTerminations(evidence, isDoomed);
  checkVolumes(evidence);
}
