import { expect } from "vitest";
import { replayLog } from "../../../analysis/replay.ts";
import { MemoryLog } from "../../../log/memory.ts";
import { Controller } from "../../../runtime/controller.ts";
import { DEFAULT_SETTINGS } from "../../../schemas/settings.ts";
import { MINUTE } from "../../../schemas/values/time.ts";
import { diskLog } from "../../../simulator/faults/disk.ts";
import { Life } from "../../../simulator/faults/life.ts";
import { Weather } from "../../../simulator/faults/weather.ts";
import { stage } from "../../../simulator/simulate.ts";
import { isHealthy } from "../../../simulator/world/api/facts.ts";
import { scenarioOf } from "../../simulator/support.ts";
import { silent } from "../support.ts";

const QUICK = { boot: "10s", bootJitter: "0s", ready: "1s", pending: "1s" };

export const recordsIn = (log, type = undefined) =>
  log.lines.map((line) => JSON.parse(line)).filter((record) => !type || record.type === type);
export const commandsIn = (log, type) =>
  recordsIn(log, "Decision").flatMap(({ data }) => data.commands.filter((command) => command.type === type));

/** A simulated cluster, whose invariants are checked, with a log for Kafka and a disk for each host. Kerf is not started. */
export async function harbour(spec, ...manifests) {
  const scenario = scenarioOf({ duration: "24h", kerfStartsAt: "24h", world: QUICK, ...spec }, ...manifests);
  const { world, checker } = await stage({ scenario, seed: 1 });
  const { time } = world;
  const kafka = new MemoryLog(world.cluster.settings.clusterName);
  /** By `host/id`. */
  const boats = new Map();
  const disk = new Weather();
  let started = 0;

  function start(host = "a", { hangsMs = 0 } = {}) {
    const name = `kerf-${++started}`;
    const life = new Life(time, () => {});
    const kerf = { life, isCutOff: false, controller: undefined };
    const { clock, ...clients } = world.clientsFor(name, (call) => (serve) => life.step(() => call(serve)));
    const sleep = (ms, signal) => life.hear(clock.sleep(ms, signal));
    const onAppend = () => (records) => checker.stored(records, { by: name, atMs: time.nowMs, asOfMs: time.nowMs });
    const reach = (log, weather) => diskLog(log, { time, random: world.random.stream(name), weather, life, onAppend });
    const log = reach(kafka, new Weather());
    log.read = async function* (options) {
      if (kafka.unavailable && hangsMs > 0) await sleep(hangsMs, options.signal);
      if (kerf.isCutOff) throw new Error("no route to Kafka");
      yield* kafka.read(options);
    };
    const bay = {
      host,
      has: async (id) => boats.has(`${host}/${id}`),
      async open(id) {
        const location = `${host}/${id}`;
        if (!boats.has(location)) boats.set(location, new MemoryLog(kafka.cluster));
        return { ...reach(boats.get(location), disk), location };
      },
      remove: async (id) => void boats.delete(`${host}/${id}`),
      makeRoom: async () => {},
    };
    kerf.controller = new Controller({
      ...clients,
      clock: { nowMs: () => time.nowMs, monotonicMs: () => clock.monotonicMs(), sleep },
      log,
      lifeboat: { afterMs: MINUTE, bay },
      logger: { ...silent, error: ({ err }) => err && checker.failed(err.stack) },
      mode: "manage",
      origin: "simulation",
      settings: DEFAULT_SETTINGS,
      leaseNamespace: "kube-system",
      processId: name,
    });
    const stopping = new AbortController();
    const ended = kerf.controller.run(stopping.signal).catch((error) => checker.failed(error.stack));
    function stop() {
      stopping.abort();
      return ended;
    }
    return Object.assign(kerf, { stop });
  }

  async function run(forMs) {
    await time.runFor(forMs);
    expect(checker.breach).toBeUndefined();
  }

  /** Gives how long it took. */
  async function until(isDone, withinMs = 5 * MINUTE) {
    const fromMs = time.nowMs;
    await time.run({ untilMs: fromMs + withinMs, stopWhen: () => Boolean(isDone()) });
    expect({ breach: checker.breach, done: Boolean(isDone()) }).toEqual({ done: true });
    return time.nowMs - fromMs;
  }

  return {
    world,
    time,
    kafka,
    boats,
    disk,
    start,
    run,
    until,
    boat: () => [...boats.values()].at(-1),
    scale: (replicas) => world.scale({ kind: "Deployment", name: "web" }, replicas),
    serving: () => world.cluster.pods.all().filter(isHealthy).length,
    running: () => world.instances().filter(({ state }) => state === "running"),
    /** Nothing is leaked or left undone, and every log replays. */
    async finish({ controller }) {
      checker.finish(controller.state);
      expect(checker.breach).toBeUndefined();
      for (const log of [kafka, ...boats.values()]) expect(await replayLog(log)).toMatchObject({ ok: true });
    },
  };
}

export const isHome = ({ controller }) =>
  controller.role === "writer" && !controller.isInLifeboat && !controller.problems.size;
export const isAfloat = ({ controller }) => controller.isInLifeboat;
