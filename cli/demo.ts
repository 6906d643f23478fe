import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { formatDollars } from "../analysis/money.ts";
import { Narrator } from "../analysis/narration.ts";
import { grouped } from "../analysis/timeline.ts";
import { Access, type AccessFlags } from "../hub/api/access.ts";
import { serveHub, type Serving } from "../hub/api/serve.ts";
import { DemoFleet, FEATURED } from "../hub/simulated/demo.ts";
import type { SimulatedFleet } from "../hub/simulated/fleet.ts";
import { brokersOf } from "../log/kafka/address.ts";
import { parseListen } from "../runtime/config.ts";
import { checkListen } from "../runtime/http.ts";
import { Metrics } from "../runtime/metrics.ts";
import { readinessOf } from "../runtime/readiness.ts";
import type { LogRecord } from "../schemas/records.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, formatTimeNear, MINUTE } from "../schemas/values/time.ts";
import { durationOf } from "./fleet/duration.ts";
import { hubFlag } from "./fleet/address.ts";
import { untilInterrupted } from "./signals.ts";
import { section, shellWord, styled, table, type Line, type Terminal } from "./terminal.ts";

export interface DemoFlags extends AccessFlags {
  log?: string;
  listen: string;
  speed: number;
  duration?: string;
}

/** Of real time. */
const TURN_MS = 500;
/** Of simulated time. */
const LONGEST_TURN_MS = MINUTE;
/** Of simulated time: one rise and fall of the shop's traffic. */
const UNVISITED_MS = 30 * MINUTE;

/** What Kerf and each cluster have done since it was last asked. */
class Commentary {
  readonly narrators = new Map<string, Narrator>();
  readonly #untold: { atMs: number; cluster: string; isKerf: boolean; text: string }[] = [];

  note(record: LogRecord): void {
    const { cluster, atMs } = record;
    const narrator = this.narrators.get(cluster) ?? new Narrator();
    this.narrators.set(cluster, narrator);
    for (const text of narrator.tell(record)) this.#untold.push({ atMs, cluster, isKerf: true, text });
  }

  take({ clusters, time }: SimulatedFleet): Line[] {
    for (const { name: cluster, simulation } of clusters) {
      const events = simulation.chronicle.events.splice(0).filter(({ kind }) => kind === "step" || kind === "fault");
      for (const { at, message } of grouped(events, Infinity))
        this.#untold.push({ atMs: Date.parse(at), cluster, isKerf: false, text: message });
    }
    const width = Math.max(...clusters.map(({ name }) => name.length));
    return this.#untold
      .splice(0)
      .sort((a, b) => a.atMs - b.atMs)
      .map(({ atMs, cluster, isKerf, text }) => [
        styled("dim", `${formatTimeNear(atMs, time.nowMs)}  `),
        `${cluster.padEnd(width)}  `,
        styled("green", isKerf ? "Kerf  " : "      "),
        isKerf ? text : styled("dim", text),
      ]);
  }
}

/** Under npm start, Kerf is not on the path. */
const commandIn = ({ env }: Terminal): string => (env.npm_command ? "node dist/cli/main.js" : "kerf");

function endingLines({ clusters }: SimulatedFleet): Line[] {
  const rows = clusters.map(({ name, simulation }) => {
    const { costPerHour, nodes, launches, terminations, evictions } = simulation.meter.figures(false);
    const done = `Kerf launched ${launches}, terminated ${terminations} and evicted ${counted(evictions, "pod")}.`;
    return [name, `${counted(nodes, "node")} at ${formatDollars(costPerHour)} an hour.`, done];
  });
  return [...table(rows, "  "), styled("dim", "  Prices are the built-in estimates.")];
}

function suggestionLines(terminal: Terminal, { narrators }: Commentary, location: string): Line[] {
  const { removedNode, planId } = narrators.get(FEATURED) ?? {};
  const log = brokersOf(location) ? `${shellWord(location)} --cluster ${FEATURED}` : shellWord(location);
  const commands = [
    removedNode && [`explain ${removedNode} ${log}`, "why that node went when it did"],
    planId && [`explain ${planId} ${log}`, "the plan, and the alternatives that lost"],
    [`log ${log} --type Decision`, "every decision"],
    [`replay ${log}`, "check the log, and make each decision again"],
  ];
  const rows = commands.flatMap((each) =>
    each ? [[`${commandIn(terminal)} ${each[0] ?? ""}`, styled("dim", `# ${each[1] ?? ""}`)]] : [],
  );
  return table(rows, "  ");
}

async function play(terminal: Terminal, flags: DemoFlags, signal: AbortSignal): Promise<void> {
  const { warn } = terminal;
  const listen = parseListen(flags.listen);
  const durationMs = flags.duration === undefined ? undefined : durationOf("--duration", flags.duration);
  const access = await Access.load(listen.host, flags, terminal.env, warn);
  if (access.whyClosed !== undefined) warn(access.whyClosed);
  await checkListen(listen);
  const folder = flags.log ?? (await mkdtemp(join(tmpdir(), "kerf-demo-")));
  const [commentary, metrics] = [new Commentary(), new Metrics()];
  terminal.status("Starting a simulated fleet");
  const staged = await DemoFleet.stage({ folder, warn }, (record) => {
    commentary.note(record);
    if (record.cluster === FEATURED) metrics.count(record);
  });
  const { fleet } = staged;
  const { hub, time, clusters } = fleet;
  let serving: Serving | undefined;
  try {
    await staged.playPrologue();
    const controller = clusters.find(({ name }) => name === FEATURED)?.simulation.deployment.leader?.controller;
    if (!controller) throw new Error("The simulated controller did not start");
    metrics.follow(controller);
    const probed = { registry: metrics.registry, readiness: () => readinessOf(controller) };
    serving = await serveHub(hub, listen, { server: "demo", access, warn, ...probed });
    const { url } = serving;
    terminal.status("");
    await terminal.print([
      styled(
        "bold",
        `Kerf's real controller and hub, on ${clusters.length} simulated clusters, at ${flags.speed} times the speed`,
      ),
      "",
      ["  Open the dashboard: ", styled("bold", url)],
      "",
      styled("dim", `Or try: ${commandIn(terminal)} fleet status${hubFlag(url)}`),
      styled("dim", `The logs are in ${folder}. Ctrl-C stops the demo.`),
      ...(durationMs === undefined
        ? [styled("dim", `Unless you look, it ends after ${formatDuration(UNVISITED_MS)} of simulated time.`)]
        : []),
      "",
    ]);
    const turnMs = Math.min(TURN_MS * flags.speed, LONGEST_TURN_MS);
    for (;;) {
      const endMs = time.startMs + (durationMs ?? (serving.isVisited ? Infinity : UNVISITED_MS));
      const paced = setTimeout(turnMs / flags.speed, undefined, { signal }).catch(() => undefined);
      terminal.status("");
      await terminal.print(commentary.take(fleet));
      if (signal.aborted || time.nowMs >= endMs) break;
      const { nodes, costPerHour } = hub.status().totals;
      terminal.status(`${url}  ${counted(nodes, "node")} at $${costPerHour.toFixed(2)} an hour`);
      await staged.run(Math.min(time.nowMs + turnMs, endMs), signal);
      await paced;
    }
    await terminal.print([
      ...section(signal.aborted ? "Stopped early" : "The end", endingLines(fleet)),
      ...section("It is all in the logs. Try these", suggestionLines(terminal, commentary, folder)),
    ]);
  } finally {
    terminal.status("");
    await serving?.close();
    await fleet.close();
  }
}

export const demo = (terminal: Terminal, flags: DemoFlags): Promise<void> =>
  untilInterrupted((signal) => play(terminal, flags, signal));
