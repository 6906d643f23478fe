/** A real hub in virtual time, and clusters played by hand. */
import { onTestFinished } from "vitest";
import { RunningHub } from "../../hub/running.ts";
import { MemoryLog } from "../../log/memory.ts";
import { holdingOf } from "../../projections/fleet/shares.ts";
import { FLEET_LOG } from "../../schemas/fleet/records.ts";
import { clusterIdOf } from "../../schemas/fleet/report.ts";
import { toMicros } from "../../schemas/values/scalars.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { VirtualClock } from "../../simulator/time/virtual-clock.ts";
import { VirtualTime } from "../../simulator/time/virtual-time.ts";
import { NINE } from "../support/manifests.ts";

export const OLD_IMAGES = [{ id: "ami-old", requirements: [] }];

export const policyOf = (...limits) => ({ kind: "FleetPolicy", spec: { limits } });

export function summaryOf(name, { uid = name, mode = "manage", figures = {}, ...rest } = {}) {
  const counts = { nodes: 10, pods: 50, pendingPods: 0, sickNodes: 0, disruptions: 0, launches: 0, alerts: 0 };
  const use = { cpuMillis: { requested: 1, allocatable: 2 }, memoryBytes: { requested: 1, allocatable: 4 } };
  const money = { costMicros: 2e6, wasteMicros: 5e5, pricesEstimated: false, blockers: [] };
  return {
    v: 1,
    name,
    labels: {},
    writer: { origin: "live", mode, version: "test", clusterUid: uid },
    atMs: Date.now(),
    head: { seq: 1, hash: "h" },
    figures: { ...counts, ...use, ...money, problems: [], ...figures },
    ...rest,
  };
}

/** Acknowledges whatever it is sent, and otherwise says what the test sets. */
class Puppet {
  wanted = 0;
  unpermitted = 0;
  isSilent = false;
  isDeaf = false;
  skewMs = 0;
  /** By permit: what has become of it. */
  states = {};
  trial = { isKnown: true, nodes: 2, updated: 0, doubtful: 0, failures: [] };
  classes = [{ name: "default", family: "AL2023", images: OLD_IMAGES }];
  /** Of every commitment, in its own units: dollars an hour, or normalized ones. */
  need = { fits: true, fixed: 0, running: 0, possible: 0 };
  figures = {};
  orders;

  constructor(name, labels, uid) {
    Object.assign(this, { name, labels, uid, id: clusterIdOf(name, uid) });
  }

  get permits() {
    return this.orders?.permits.map(({ id }) => id) ?? [];
  }

  get shares() {
    return this.orders?.commitments?.shares ?? [];
  }

  hear(orders) {
    const fresh = orders.permits.filter(({ id }) => !this.permits.includes(id));
    this.wanted = Math.max(this.wanted - fresh.length, 0);
    this.orders = orders;
  }

  finish() {
    for (const id of this.permits) this.states[id] = "ended";
  }

  summary(nowMs) {
    const { orders, wanted, unpermitted, classes, labels, uid, figures } = this;
    const report = {
      term: "t1",
      orders: orders && { fleet: orders.fleet, seq: orders.seq },
      limits: orders?.limits ?? [],
      freezes: orders?.freezes.map(({ id }) => id) ?? [],
      wanted,
      unpermitted,
      permits: this.permits.map((id) => ({ id, state: this.states[id] ?? "used" })),
      classes,
      trials: orders?.trials.map(({ rollout, check }) => ({ rollout, check, ...this.trial })) ?? [],
      commitments: orders?.commitments && {
        held: this.shares.map(holdingOf),
        needs: orders.commitments.wholes.map(({ name }) => {
          const { fits, fixed, running, possible } = this.need;
          return { name, fits, fixed: toMicros(fixed), running: toMicros(running), possible: toMicros(possible) };
        }),
      },
    };
    return summaryOf(this.name, { uid, labels, report, figures, atMs: nowMs + this.skewMs });
  }
}

export class Rig {
  time = new VirtualTime(NINE);
  log = new MemoryLog(FLEET_LOG);
  puppets = [];
  posts = new Map();
  orders = new Map();
  #hubs = 0;

  constructor() {
    this.hub = this.start();
  }

  start(log = this.log) {
    const seen = new WeakSet();
    const downlink = {
      location: "memory",
      collect: async () => [...this.posts.values()].filter((post) => !seen.has(post) && seen.add(post)),
      send: async (_to, id, text) => void this.orders.set(id, JSON.parse(text)),
      close() {},
    };
    const clock = (this.clock = new VirtualClock(this.time));
    const hub = new RunningHub({ clock, log, downlinks: [downlink], processId: `hub-${++this.#hubs}`, warn() {} });
    void hub.start();
    onTestFinished(() => hub.close());
    return hub;
  }

  async restart(log = this.log) {
    await this.hub.close();
    this.hub = this.start(log);
    await this.run();
  }

  /** Clusters by name, with their labels. The hub has heard of them when this resolves. */
  async join(labelsByName) {
    const added = Object.entries(labelsByName).map(
      ([name, labels]) => new Puppet(name, labels, `${name}${this.puppets.length}`),
    );
    this.puppets.push(...added);
    await this.run();
    return added;
  }

  post(key, content) {
    this.posts.set(key, {
      key,
      location: "memory",
      text: typeof content === "string" ? content : JSON.stringify(content),
    });
  }

  /** By default long enough for any answer to come back. */
  async run(forMs = 6 * SECOND) {
    for (const endMs = this.time.nowMs + forMs; this.time.nowMs < endMs; await this.time.runFor(SECOND)) {
      for (const puppet of this.puppets) {
        if (!puppet.isDeaf && this.orders.has(puppet.id)) puppet.hear(this.orders.get(puppet.id));
        if (!puppet.isSilent) this.post(`${puppet.id} manage`, puppet.summary(this.time.nowMs));
      }
    }
  }

  row(name) {
    return this.hub.status().clusters.find((cluster) => cluster.name === name);
  }

  problemsOf(name) {
    return this.row(name).problems.map(({ kind }) => kind);
  }
}
