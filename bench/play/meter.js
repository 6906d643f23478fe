import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { priceOf } from "../../test/e2e/support/catalog.ts";
import { priceFloor } from "./floor.js";

const round = (value) => Math.round(value * 1000) / 1000;
const ownerKind = (pod) => pod.metadata.ownerReferences?.[0]?.kind;
const appOf = (pod) => pod.metadata.labels?.app;
const isWorkload = (pod) => ownerKind(pod) !== "DaemonSet" && !["Succeeded", "Failed"].includes(pod.status.phase);
const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && !!status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
const isEvicted = ({ status }) => !!status.conditions?.some(({ reason }) => reason === "EvictionByEvictionAPI");

/** Measures a run from outside the controller, from the cloud's instances and the API server's pods, once a second. */
export class Meter {
  /** The `app` labels of the services that should always have a ready pod. */
  services = [];
  #cloud;
  #pods;
  #floor = priceFloor();
  #timer;
  #sampledAtMs = performance.now();

  constructor({ dir, cloud, mirrors }) {
    this.#cloud = cloud;
    this.#pods = mirrors.Pod.on("change", (pod) => this.#countEviction(pod));
    cloud.onShutdown = ({ nodeName }) => {
      this.terminations++;
      this.podsKilled += this.readyPods().filter((pod) => pod.spec.nodeName === nodeName).length;
    };
    this.begin();
    this.#timer = setInterval(() => this.#sample(join(dir, "timeline.ndjson")), 1000);
  }

  /** Starts the clock and the counts over, at the event that a scenario measures from. */
  begin() {
    this.beganMs = performance.now();
    this.samples = [];
    this.evicted = new Set();
    this.instancesAtStart = this.#cloud.instances.size;
    this.terminations = this.podsKilled = this.lostJobSeconds = 0;
  }

  stop() {
    clearInterval(this.#timer);
  }

  get seconds() {
    return Math.round((performance.now() - this.beganMs) / 1000);
  }

  /** Without those of DaemonSets, and those that have ended. */
  get pods() {
    return this.#pods.all.filter(isWorkload);
  }

  readyPods(app) {
    return this.pods.filter((pod) => isReady(pod) && (!app || appOf(pod) === app));
  }

  now() {
    const { pods } = this;
    const running = [...this.#cloud.instances.values()].filter(({ state }) => state === "running");
    const prices = running.map(({ type, subnet, capacityType }) => priceOf(type, subnet.zone, capacityType));
    const used = new Set(pods.map((pod) => pod.spec.nodeName));
    return {
      costPerHour: round(prices.reduce((sum, price) => sum + price, 0)),
      nodes: running.length,
      emptyNodes: running.filter(({ nodeName }) => !used.has(nodeName)).length,
      unboundPods: pods.filter((pod) => !pod.spec.nodeName).length,
    };
  }

  /** Since the fleet last changed. */
  get quietSeconds() {
    const { costPerHour, nodes } = this.now();
    const lastOther = this.samples.findLast((sample) => sample.costPerHour !== costPerHour || sample.nodes !== nodes);
    return this.seconds - (lastOther?.second ?? 0);
  }

  figures() {
    const { samples, terminations, podsKilled, lostJobSeconds } = this;
    const total = (figure) => samples.reduce((sum, sample) => sum + sample[figure] * sample.lasted, 0);
    const end = this.now();
    const costPerHourAtStart = samples[0]?.costPerHour ?? end.costPerHour;
    const saving = costPerHourAtStart - end.costPerHour;
    const lastDear = samples.findLast(({ costPerHour }) => costPerHour > end.costPerHour + saving / 10);
    return {
      ...end,
      costPerHourAtStart,
      seconds: this.seconds,
      ...(saving > 0 && { secondsTo90PercentOfSaving: lastDear.second }),
      peakCostPerHour: samples.reduce((peak, { costPerHour }) => Math.max(peak, costPerHour), end.costPerHour),
      dollars: round(total("costPerHour") / 3600),
      dollarsFloor: round(total("floorPerHour") / 3600),
      unboundPodSeconds: Math.round(total("unboundPods")),
      downSeconds: Math.round(total("servicesDown")),
      lostJobSeconds,
      launches: this.#cloud.instances.size - this.instancesAtStart,
      terminations,
      evictions: this.evicted.size,
      podsKilled,
    };
  }

  #sample(timeline) {
    const serving = new Set(this.readyPods().map(appOf));
    const sample = {
      second: this.seconds,
      ...this.now(),
      floorPerHour: round(this.#floor(this.pods.filter((pod) => !pod.metadata.deletionTimestamp))),
      servicesDown: this.services.filter((app) => !serving.has(app)).length,
    };
    const nowMs = performance.now();
    this.samples.push({ ...sample, lasted: (nowMs - this.#sampledAtMs) / 1000 });
    this.#sampledAtMs = nowMs;
    appendFileSync(timeline, `${JSON.stringify({ at: new Date().toISOString(), ...sample })}\n`);
  }

  #countEviction(pod) {
    const { metadata, status } = pod;
    if (!isWorkload(pod) || !isEvicted(pod) || this.evicted.has(metadata.uid)) return;
    this.evicted.add(metadata.uid);
    if (ownerKind(pod) === "Job" && status.startTime)
      this.lostJobSeconds += Math.round((Date.now() - Date.parse(status.startTime)) / 1000);
  }
}
