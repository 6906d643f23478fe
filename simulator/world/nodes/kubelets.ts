import { SECOND } from "../../../schemas/values/time.ts";
import type { WorkQueue } from "../../time/work-queue.ts";
import { deletePod } from "../api/deletion.ts";
import { annotationOf, hasEnded, isDeleting, isReady, withCondition } from "../api/facts.ts";
import type { Pod } from "../api/objects.ts";
import { attachablesOf, claimsOf, isBound } from "../api/storage.ts";
import type { Cluster } from "../cluster.ts";
import { ACTOR } from "../events.ts";
import { SIM_ANNOTATION } from "../settings.ts";

/** A pod's containers on a machine. They outlast the pod's object, and the kubelet. */
interface Run {
  pod: Pod;
  stage: "starting" | "running" | "stopping";
  /** When the stage is over. */
  endsAtMs: number;
  volumeIds: string[];
  /** As it was when the pod's readiness was last reported. */
  nodeWasReady?: boolean;
}

interface Kubelet {
  alive: boolean;
  runs: Map<string, Run>;
}

function durationOf(pod: Pod, annotation: string, byDefaultMs: number): number {
  const seconds = annotationOf(pod, annotation);
  return seconds === undefined ? byDefaultMs : Number(seconds) * SECOND;
}

/** Starts and stops the pods of every machine that is on. */
export class Kubelets {
  readonly #kubelets = new Map<string, Kubelet>();
  readonly #queue: WorkQueue;

  constructor(private readonly cluster: Cluster) {
    this.#queue = cluster.queue((name) => this.#sync(name));
    cluster.pods.onChange(({ object, by }) => by === ACTOR.kubelet || this.#queue.add(object.spec.nodeName));
    cluster.attachments.onChange(({ object }) => this.#queue.add(object.spec.nodeName));
    cluster.nodes.onChange(({ before, after }) => {
      if (after && before?.status.conditions !== after.status.conditions) this.#queue.add(after.metadata.name);
    });
  }

  isAlive(nodeName: string): boolean {
    return this.#kubelets.get(nodeName)?.alive ?? false;
  }

  isOn(nodeName: string): boolean {
    return this.#kubelets.has(nodeName);
  }

  /** Pods that the API server says are running there are taken to be. */
  switchOn(nodeName: string, alive: boolean): void {
    const running = this.cluster.podsOn(nodeName).filter(({ status }) => status.phase === "Running");
    const runs = running.map((pod) => [pod.metadata.uid, this.#running(pod)] as const);
    this.#kubelets.set(nodeName, { alive, runs: new Map(runs) });
    this.#queue.add(nodeName);
  }

  switchOff(nodeName: string): void {
    this.#kubelets.delete(nodeName);
  }

  setAlive(nodeName: string, alive: boolean): void {
    const kubelet = this.#kubelets.get(nodeName);
    if (kubelet) kubelet.alive = alive;
    this.#queue.add(nodeName);
  }

  /** As the API server last had them. */
  podsRunningOn(nodeName: string): Pod[] {
    const runs = [...(this.#kubelets.get(nodeName)?.runs.values() ?? [])];
    return runs.flatMap(({ pod, stage }) =>
      stage === "starting" ? [] : (this.cluster.pods.withUid(pod.metadata.uid) ?? pod),
    );
  }

  #sync(nodeName: string): void {
    const { cluster } = this;
    const kubelet = this.#kubelets.get(nodeName);
    if (!kubelet?.alive) return;
    const { runs } = kubelet;
    const node = cluster.nodes.get(nodeName);
    const nodeIsReady = !node || isReady(node);
    for (const pod of cluster.podsOn(nodeName)) {
      if (runs.has(pod.metadata.uid)) continue;
      if (isDeleting(pod)) runs.set(pod.metadata.uid, { pod, stage: "starting", endsAtMs: 0, volumeIds: [] });
      else if (!hasEnded(pod) && nodeIsReady && this.#hasVolumes(pod)) {
        const endsAtMs = cluster.time.nowMs + durationOf(pod, SIM_ANNOTATION.startSeconds, cluster.settings.podStartMs);
        runs.set(pod.metadata.uid, { ...this.#running(pod), stage: "starting", endsAtMs });
      }
    }
    const volumesInUse = new Set<string>();
    for (const [uid, before] of runs) {
      const run = this.#advance(before, nodeName, nodeIsReady);
      if (!run) runs.delete(uid);
      else if (run !== before) runs.set(uid, run);
      for (const id of run?.volumeIds ?? []) volumesInUse.add(id);
    }
    const reported = node?.status.volumesInUse ?? [];
    if (node && (reported.length !== volumesInUse.size || reported.some((id) => !volumesInUse.has(id))))
      cluster.nodes.put({ ...node, status: { ...node.status, volumesInUse: [...volumesInUse] } }, ACTOR.kubelet);
  }

  /** Undefined once the containers are gone. */
  #advance(run: Run, nodeName: string, nodeIsReady: boolean): Run | undefined {
    const { cluster } = this;
    const pod = cluster.pods.withUid(run.pod.metadata.uid);
    if (pod === run.pod && run.endsAtMs === Infinity && run.nodeWasReady === nodeIsReady) return run;
    if (pod) run.pod = pod;
    if (run.stage !== "stopping" && (!pod || isDeleting(pod))) {
      const stopMs =
        run.stage === "starting" ? 0 : durationOf(run.pod, SIM_ANNOTATION.stopSeconds, cluster.settings.podStopMs);
      const graceMs = (run.pod.metadata.deletionGracePeriodSeconds ?? 0) * SECOND;
      const endsAtMs = cluster.time.nowMs + Math.min(stopMs, graceMs);
      return this.#advance({ ...run, stage: "stopping", endsAtMs }, nodeName, nodeIsReady);
    }
    if (!pod) return undefined;
    const endsAtMs = Math.min(
      run.endsAtMs,
      run.stage === "stopping" ? Date.parse(pod.metadata.deletionTimestamp ?? "") + SECOND : Infinity,
    );
    const isOver = this.#queue.isDue(nodeName, endsAtMs);
    const report = (phase: string, ready: boolean) => {
      if (pod.status.phase === phase && isReady(pod) === ready) return;
      const next = { ...pod, status: { startTime: cluster.now, ...pod.status, phase } };
      cluster.pods.put(
        withCondition(next, { type: "Ready", status: ready ? "True" : "False" }, cluster.now),
        ACTOR.kubelet,
      );
    };
    if (run.stage === "starting") return isOver ? this.#advance(this.#running(pod), nodeName, nodeIsReady) : run;
    if (run.stage === "running") {
      run.nodeWasReady = nodeIsReady;
      report(
        isOver ? "Succeeded" : "Running",
        !isOver && nodeIsReady && annotationOf(pod, SIM_ANNOTATION.ready) !== "false",
      );
    } else if (isOver) {
      if (pod.metadata.finalizers?.length && !hasEnded(pod)) report("Failed", false);
      deletePod(cluster, cluster.pods.withUid(pod.metadata.uid) ?? pod, ACTOR.kubelet, { gracePeriodSeconds: 0 });
    }
    return isOver ? undefined : run;
  }

  #running(pod: Pod): Run {
    const endsAtMs = this.cluster.time.nowMs + durationOf(pod, SIM_ANNOTATION.runSeconds, Infinity);
    return { pod, stage: "running", endsAtMs, volumeIds: attachablesOf(this.cluster, pod).map(({ id }) => id) };
  }

  #hasVolumes(pod: Pod): boolean {
    const { cluster } = this;
    const isAttached = (volume: string) =>
      cluster
        .attachmentsOf(volume)
        .some((each) => each.spec.nodeName === pod.spec.nodeName && each.status.attached && !isDeleting(each));
    return (
      claimsOf(cluster, pod).every(isBound) &&
      attachablesOf(cluster, pod).every(({ volume }) => isAttached(volume.metadata.name))
    );
  }
}
