/** The Repair check: what a repair may not do to a node that may yet be sound. */
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { LogRecord } from "../../schemas/records.ts";
import { DEFAULT_BREAKER } from "../../schemas/repair.ts";
import { settingOf } from "../../schemas/settings.ts";
import { formatDuration, MINUTE, SECOND } from "../../schemas/values/time.ts";
import { ANNOTATION, DISRUPTED_TAINT, TAG } from "../../schemas/well-known.ts";
import { isKerf } from "../faults/deployment.ts";
import { annotationOf, isActive, isDeleting, isHealthy, isReady, isWorkload } from "../world/api/facts.ts";
import { tolerationOf } from "../world/api/matching.ts";
import type { Node, Pod } from "../world/api/objects.ts";
import type { SimInstance } from "../world/aws/instances.ts";
import { addTo, amountsOf, demandOf } from "../world/scheduler/requests.ts";
import type { Evidence } from "./evidence.ts";
import { isOrphan } from "./pods.ts";
import { watchSilences, type Silence } from "./repair-silences.ts";

/** A kubelet answered lately if it did within this time, or within a shorter one that the user tolerates. */
const LATELY_MS = 5 * MINUTE;
const LATELY_IF_IMPAIRED_MS = MINUTE;
const WAIT_FOR_ROOM_MS = 10 * MINUTE;
/** Silences that begin this close together, and last this long, are one outage. */
const TOGETHER_MS = MINUTE;
const SHORTEST_OUTAGE_MS = 3 * MINUTE;
/** For this long after one of its nodes returned, or the first was terminated, an outage must cost no other. */
const SPARED_MS = 3 * MINUTE;
/** A change this recent may not have reached Kerf. */
const UNHEARD_MS = 10 * SECOND;

interface Repair {
  instanceId: string;
  /** The pods for which another node has had room at some time since it began. */
  hadRoom: Set<string>;
}

const nameOf = ({ metadata }: Pod): string => `${metadata.namespace ?? ""}/${metadata.name}`;

export class RepairHarm {
  readonly #silences: readonly Silence[];
  /** By node. */
  readonly #repairs = new Map<string, Repair>();
  readonly #wasImpaired = new Set<string>();
  readonly #warned = new Set<string>();
  /** The outages' nodes that Kerf has terminated, as far as its log goes back. */
  #terminated: { silence: Silence; atMs: number }[] = [];
  /** How far Kerf's clock was ahead at each pass at which that changed. */
  readonly #skews = [{ atMs: -Infinity, aheadMs: 0 }];

  constructor(private readonly evidence: Evidence) {
    const { hooks } = evidence.world;
    this.#silences = watchSilences(evidence);
    hooks.on("statusCheck", ({ instanceId, isImpaired }) => isImpaired && this.#wasImpaired.add(instanceId));
    hooks.on("spotWarning", ({ instance }) => this.#warned.add(instance.nodeName));
    hooks.on("podDeletion", ({ pod, by }) => isKerf(by) && this.#checkRoom(pod));
    hooks.on("termination", ({ instance, pods, by }) => isKerf(by) && this.#checkTermination(instance, pods));
  }

  note(record: LogRecord): void {
    const { tick, removals } = this.evidence;
    if (record.seq === 1) this.#terminated = [];
    if (record.type === "Tick" && tick) {
      const aheadMs = tick.logAtMs - tick.atMs;
      if (Math.abs(aheadMs - (this.#skews.at(-1)?.aheadMs ?? 0)) > SECOND)
        this.#skews.push({ atMs: tick.atMs, aheadMs });
    }
    for (const command of record.type === "Decision" ? record.data.commands : [])
      for (const { instanceId, node = "", reason } of command.type === "Disrupt" ? command.remove : []) {
        if (reason.kind === "Unhealthy") this.#repairs.set(node, { instanceId, hadRoom: new Set() });
        else this.#repairs.delete(node);
      }
    for (const [node, repair] of this.#repairs) {
      if (!removals.has(repair.instanceId)) this.#repairs.delete(node);
      else if (record.type === "Tick" || record.type === "Decision") this.#noteRoom(node, repair);
    }
  }

  /** By requests alone, and for each pod by itself: less than this is no room by any reckoning. */
  #noteRoom(nodeName: string, { hadRoom }: Repair): void {
    const { cluster } = this.evidence.world;
    const pods = cluster.podsOn(nodeName).filter((pod) => isWorkload(pod) && !hadRoom.has(pod.metadata.uid));
    if (pods.length === 0) return;
    const freeOn = ({ metadata, status }: Node) =>
      cluster
        .podsOn(metadata.name)
        .filter((pod) => isActive(pod) && !isDeleting(pod))
        .reduce((free, { spec }) => addTo(free, demandOf(spec).requests, -1), amountsOf(status.allocatable));
    const rooms = cluster.nodes
      .all()
      .filter((node) => node.metadata.name !== nodeName && isReady(node))
      .map(freeOn);
    for (const { metadata, spec } of pods)
      if (rooms.some((free) => [...demandOf(spec).requests].every(([name, amount]) => amount <= (free.get(name) ?? 0))))
        hadRoom.add(metadata.uid);
  }

  #checkRoom(pod: Pod): void {
    const { removals, logAtMs, fail } = this.evidence;
    const { nodeName = "" } = pod.spec;
    const repair = this.#repairs.get(nodeName);
    const isMadeAgain = (pod.metadata.ownerReferences?.length ?? 0) > 0;
    if (!repair || !isWorkload(pod) || !isHealthy(pod) || isDeleting(pod) || !isMadeAgain) return;
    const hasWaited = (removals.get(repair.instanceId) ?? 0) + WAIT_FOR_ROOM_MS <= logAtMs;
    if (!hasWaited && !repair.hadRoom.has(pod.metadata.uid) && !this.#warned.has(nodeName))
      fail("repair", `${nameOf(pod)} was taken off ${nodeName} before there was room for it`);
  }

  #checkTermination(instance: SimInstance, running: readonly Pod[]): void {
    const { world, fail } = this.evidence;
    const { id, nodeName } = instance;
    const node = world.cluster.nodes.get(nodeName);
    const pods = running.filter((pod) => isWorkload(pod) && !isOrphan(this.evidence, pod));
    if (!node || !this.#repairs.has(nodeName) || this.#warned.has(nodeName) || pods.length === 0) return;
    const decidedAtMs = this.evidence.decidedAtMs(id) ?? world.time.nowMs;
    const silence = this.#silences.findLast(({ node, fromMs }) => node === nodeName && fromMs <= decidedAtMs);
    const known = silence && silence.untilMs + UNHEARD_MS >= decidedAtMs ? silence : undefined;
    if (known && annotationOf(node, ANNOTATION.repair) === "now") return;

    const pools = this.evidence.poolSince(instance.tags[TAG.nodePool], decidedAtMs - UNHEARD_MS);
    const silentMs = known ? this.#elapsedMs(known.fromMs, decidedAtMs) : 0;
    if (!known || silentMs + UNHEARD_MS < this.#latelyMs(id, pools)) {
      // Invariant 3 speaks for the pods that a taint cannot keep away.
      const undrained = pods.find((pod) => !isDeleting(pod) && !tolerationOf(pod.spec, DISRUPTED_TAINT));
      const heard = known ? `${formatDuration(silentMs)} before` : "to the last";
      if (undrained)
        fail("repair", `${nodeName} was terminated under ${nameOf(undrained)}, though it was heard from ${heard}`);
    } else {
      const breakers = pools.map((pool) => settingOf(this.evidence.settings, pool, "repairBreaker"));
      const isRaised = breakers.some(
        (each) => each !== "off" && each.unhealthyPercent > DEFAULT_BREAKER.unhealthyPercent,
      );
      if (!breakers.includes("off")) this.#checkOutage(known, decidedAtMs, { mayGoTogether: isRaised });
    }
  }

  #checkOutage(own: Silence, decidedAtMs: number, { mayGoTogether }: { mayGoTogether: boolean }): void {
    const { fail } = this.evidence;
    const others = this.#silences.filter(
      ({ node, fromMs, untilMs }) =>
        node !== own.node && Math.abs(fromMs - own.fromMs) <= TOGETHER_MS && untilMs - fromMs >= SHORTEST_OUTAGE_MS,
    );
    const isRecent = (atMs: number) => this.#elapsedMs(atMs, decidedAtMs) < SPARED_MS;
    const returned = others.filter(({ returned, untilMs }) => returned && untilMs + UNHEARD_MS < decidedAtMs);
    const returning = returned.find(({ untilMs }) => isRecent(untilMs));
    if (returning)
      fail("repair", `${own.node} was terminated just after ${returning.node}, which fell silent with it, returned`);
    const fellow = this.#terminated.find(({ silence }) => others.includes(silence));
    if (fellow && isRecent(fellow.atMs) && returned.length === 0 && !mayGoTogether)
      fail("repair", `${own.node} and ${fellow.silence.node} fell silent together, and were terminated together`);
    if (decidedAtMs - own.fromMs >= SHORTEST_OUTAGE_MS) this.#terminated.push({ silence: own, atMs: decidedAtMs });
  }

  #latelyMs(instanceId: string, pools: readonly NodePool[]): number {
    const isImpaired = this.#wasImpaired.has(instanceId);
    const conditions = isImpaired ? ["Ready", "SystemStatusCheck"] : ["Ready"];
    const settings = [this.evidence.settings.poolDefaults, ...pools.map((pool) => pool.settings)];
    const tolerated = settings.flatMap(({ repairAfter }) =>
      conditions.map((condition) => repairAfter?.byCondition[condition] ?? repairAfter?.all ?? Infinity),
    );
    return Math.min(isImpaired ? LATELY_IF_IMPAIRED_MS : LATELY_MS, ...tolerated);
  }

  /** The most time that Kerf can believe to have passed, by a clock that may have jumped meanwhile. */
  #elapsedMs(fromMs: number, untilMs: number): number {
    const first = this.#skews.findLastIndex(({ atMs }) => atMs <= fromMs);
    const skews = [0, ...this.#skews.slice(first).map(({ aheadMs }) => aheadMs)];
    return untilMs - fromMs + Math.max(...skews) - Math.min(...skews);
  }
}
