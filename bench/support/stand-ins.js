// Stand-ins for many clusters, in a process of their own so that their work is not timed as the hub's.
import { setTimeout as sleep } from "node:timers/promises";
import { openUplink } from "../../dist/log/fleet/open.js";
import { openLog } from "../../dist/log/open.js";
import { clusterIdOf } from "../../dist/schemas/fleet/report.js";
import { Summary, SUMMARY_EVERY_MS } from "../../dist/schemas/fleet/summary.js";

const DISRUPTION_MS = 8000;

const requirements = ["kubernetes.io/arch", "karpenter.k8s.aws/instance-gpu-count"].map((key) => ({
  key,
  operator: "Exists",
  values: [],
}));
const images = Array.from({ length: 5 }, (_, index) => ({
  id: `ami-0123456789abcdef${index}`,
  name: `amazon-eks-node-al2023-x86_64-standard-1.34-v2027010${index}`,
  requirements,
}));

/** What a hub sees of a cluster of 300 nodes that always has some to disrupt: a log, summaries, and orders taken. */
class StandIn {
  permitsUsed = 0;
  #usedAtMs = new Map();

  constructor(location, index) {
    const name = `cluster-${index}`;
    const writer = { origin: "live", mode: "manage", version: "bench", clusterUid: name };
    Object.assign(this, {
      location,
      name,
      writer,
      id: clusterIdOf(name, name),
      labels: { env: index % 4 ? "prod" : "staging" },
    });
  }

  async start() {
    const log = await openLog(this.location, { cluster: this.name, warn() {} });
    await (await log.openWriter()).append([{ type: "WriterStarted", data: this.writer }], Date.now());
    await log.close();
    this.uplink = await openUplink(this.location);
    void this.#run();
  }

  async #run() {
    for (let told, dueAtMs = 0; ; await sleep(1000)) {
      const report = this.#reportOn(JSON.parse((await this.uplink.orders(this.id)) ?? "null"));
      if (JSON.stringify(report) === told && Date.now() < dueAtMs) continue;
      [told, dueAtMs] = [JSON.stringify(report), Date.now() + SUMMARY_EVERY_MS];
      await this.uplink.publish(`${this.id} manage`, JSON.stringify(this.#summaryOf(report)));
    }
  }

  #reportOn(orders) {
    const permits = (orders?.permits ?? []).map(({ id }) => {
      if (!this.#usedAtMs.has(id)) this.#usedAtMs.set(id, Date.now());
      return { id, state: Date.now() < this.#usedAtMs.get(id) + DISRUPTION_MS ? "used" : "ended" };
    });
    this.permitsUsed = this.#usedAtMs.size;
    return {
      term: "bench",
      orders: orders ? { fleet: orders.fleet, seq: orders.seq } : undefined,
      limits: orders?.limits ?? [],
      freezes: orders?.freezes.map(({ id }) => id) ?? [],
      wanted: Math.max(3 - permits.length, 0),
      permits,
      unpermitted: 0,
      classes: ["default", "gpu"].map((name) => ({ name, family: "AL2023", images })),
      trials: [],
    };
  }

  #summaryOf(report) {
    const { name, labels, writer } = this;
    const counts = {
      nodes: 300,
      pods: 9000,
      pendingPods: 3,
      sickNodes: 0,
      disruptions: report.permits.length,
      launches: 1,
      alerts: 0,
    };
    const blockers = ["Budget", "PodDisruptionBudget", "DoNotDisrupt", "Policy"].map((reason) => ({
      reason,
      nodes: 5,
      costMicros: 1e6,
    }));
    const use = { requested: 7e5, allocatable: 1e6 };
    const money = { costMicros: 6e7 + (Date.now() % 1e6), wasteMicros: 4e6, pricesEstimated: false, blockers };
    const figures = { ...counts, ...money, cpuMillis: use, memoryBytes: use, problems: [] };
    return Summary.parse({
      v: 1,
      name,
      labels,
      writer,
      atMs: Date.now(),
      head: { seq: 1, hash: "0".repeat(64) },
      figures,
      report,
    });
  }
}

const [location, count] = process.argv.slice(2);
const standIns = Array.from({ length: Number(count) }, (_, index) => new StandIn(location, index));
process.on("disconnect", () => process.exit());
for (let first = 0; first < standIns.length; first += 20)
  await Promise.all(standIns.slice(first, first + 20).map((each) => each.start()));
process.on("message", () => process.send(standIns.reduce((sum, { permitsUsed }) => sum + permitsUsed, 0)));
process.send("ready");
