import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Access, type AccessFlags } from "../hub/api/access.ts";
import { serveHub, type Serving } from "../hub/api/serve.ts";
import { DemoFleet, FEATURED } from "../hub/simulated/demo.ts";
import { parseListen } from "../runtime/config.ts";
import { checkListen } from "../runtime/http.ts";
import { Metrics } from "../runtime/metrics.ts";
import { readinessOf } from "../runtime/readiness.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, MINUTE } from "../schemas/values/time.ts";
import { commandIn, Commentary, endingLines, remarkJson, remarkLines, suggestionLines } from "./demo-story.ts";
import { durationOf } from "./fleet/duration.ts";
import { hubFlag } from "./fleet/address.ts";
import { untilInterrupted } from "./signals.ts";
import { section, styled, type Terminal } from "./terminal.ts";

export interface DemoFlags extends AccessFlags {
  log?: string;
  listen: string;
  speed: number;
  duration?: string;
  output: "text" | "json";
}

/** Of real time. */
const TURN_MS = 500;
/** Of simulated time. */
const LONGEST_TURN_MS = MINUTE;
/** Of simulated time: one rise and fall of the shop's traffic. */
const UNVISITED_MS = 30 * MINUTE;

async function play(terminal: Terminal, flags: DemoFlags, signal: AbortSignal): Promise<void> {
  const { warn } = terminal;
  const isJson = flags.output === "json";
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
    if (isJson) await terminal.jsonLines([{ url, log: folder }]);
    else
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
      const remarks = commentary.take(fleet);
      await (isJson ? terminal.jsonLines(remarks.map(remarkJson)) : terminal.print(remarkLines(remarks, fleet)));
      if (signal.aborted || time.nowMs >= endMs) break;
      const { nodes, costPerHour } = hub.status().totals;
      terminal.status(`${url}  ${counted(nodes, "node")} at $${costPerHour.toFixed(2)} an hour`);
      await staged.run(Math.min(time.nowMs + turnMs, endMs), signal);
      await paced;
    }
    if (isJson) return;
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
