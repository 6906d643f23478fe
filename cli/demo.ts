import { mkdtemp } from "node:fs/promises";
import type { Server } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { LogCopy } from "../analysis/log-copy.ts";
import { formatDollars, formatRate } from "../analysis/money.ts";
import { Narrator } from "../analysis/narration.ts";
import { grouped } from "../analysis/timeline.ts";
import { MemoryLog } from "../log/memory.ts";
import { parseListen } from "../runtime/config.ts";
import { serveProbes } from "../runtime/http.ts";
import { Metrics } from "../runtime/metrics.ts";
import type { LogRecord } from "../schemas/records.ts";
import { counted } from "../schemas/values/text.ts";
import { formatTimeNear, SECOND } from "../schemas/values/time.ts";
import { loadScenario, stage } from "../simulator/simulate.ts";
import type { Simulation } from "../simulator/simulation.ts";
import type { DemoFlags } from "./flags.ts";
import { progressBar } from "./progress.ts";
import { SIMULATED_CLUSTER } from "./simulate.ts";
import { section, shellWord, styled, table, type Line, type Terminal } from "./terminal.ts";

const TURN_MS = 10 * SECOND;

function urlOf(server: Server): string {
  const address = server.address();
  if (typeof address !== "object" || !address) return "";
  return `http://${address.family === "IPv6" ? `[${address.address}]` : address.address}:${address.port}`;
}

function endingLines({ meter }: Simulation, peakPerHour: number): Line[] {
  const { costPerHour, nodes, launches, terminations, evictions, podsKilled } = meter.figures(false);
  const saving = peakPerHour > costPerHour ? ` That saves ${formatRate(peakPerHour - costPerHour)}.` : "";
  return [
    `  The fleet cost ${formatDollars(peakPerHour)} an hour at its peak, and costs ${formatDollars(costPerHour)} now, for ${counted(nodes, "node")}.${saving}`,
    `  Kerf launched ${counted(launches, "node")}, terminated ${terminations} and evicted ${counted(evictions, "pod")}. ${counted(podsKilled, "ready pod")} went down with a node.`,
    styled("dim", "  Prices are the built-in estimates."),
  ];
}

function suggestionLines({ env }: Terminal, { removedNode, planId }: Narrator, location: string): Line[] {
  // Under npm start, Kerf is not on the path.
  const kerf = env.npm_command ? "node dist/cli/main.js" : "kerf";
  const log = shellWord(location);
  const commands = [
    removedNode && [`explain ${removedNode} ${log}`, "why that node went when it did"],
    planId && [`explain ${planId} ${log}`, "the plan, and the alternatives that lost"],
    [`log ${log} --type Decision`, "every decision"],
    [`replay ${log}`, "check the log, and make each decision again"],
  ];
  const rows = commands.flatMap((each) =>
    each ? [[`${kerf} ${each[0] ?? ""}`, styled("dim", `# ${each[1] ?? ""}`)]] : [],
  );
  return table(rows, "  ");
}

async function play(terminal: Terminal, flags: DemoFlags, signal: AbortSignal): Promise<void> {
  const listen = parseListen(flags.listen);
  const scenario = await loadScenario("demo");
  const [log, metrics, narrator] = [new MemoryLog(SIMULATED_CLUSTER), new Metrics(), new Narrator()];
  const untold: { atMs: number; who: "Kerf" | "cluster"; text: string }[] = [];
  const onRecord = (record: LogRecord) => {
    metrics.count(record);
    for (const text of narrator.tell(record)) untold.push({ atMs: record.atMs, who: "Kerf", text });
  };
  const simulation = await stage({ scenario, seed: 1, log, onRecord });
  const { world, deployment, chronicle, meter, checker } = simulation;
  const { time } = world;
  await time.run({ untilMs: time.startMs + scenario.spec.kerfStartsAt + SECOND });
  const controller = deployment.leader?.controller;
  if (!controller) throw new Error("The simulated controller did not start");
  metrics.follow(controller);

  const tell = () => {
    const events = chronicle.events.splice(0).filter(({ kind }) => kind !== "launch" && kind !== "removal");
    for (const { at, message } of grouped(events, Infinity))
      untold.push({ atMs: Date.parse(at), who: "cluster", text: message });
    const lines = untold.splice(0).sort((a, b) => a.atMs - b.atMs);
    terminal.status("");
    return terminal.print(
      lines.map(({ atMs, who, text }) => [
        styled("dim", `${formatTimeNear(atMs, time.startMs)}  `),
        styled(who === "Kerf" ? "green" : "dim", who.padEnd("cluster  ".length)),
        text,
      ]),
    );
  };

  const server = await serveProbes(listen, controller, metrics.registry);
  let copy: LogCopy | undefined;
  try {
    const location = flags.log ?? (await mkdtemp(join(tmpdir(), "kerf-demo-")));
    copy = await LogCopy.open(location, { cluster: SIMULATED_CLUSTER, warn: terminal.warn });
    await terminal.print([
      styled("bold", `Kerf's real controller, on a simulated cluster and cloud, at ${flags.speed} times the speed`),
      scenario.spec.description,
      styled("dim", `The log is ${location}. Ctrl-C stops the demo.`),
      styled("dim", `While it runs, it serves ${urlOf(server)}/metrics, /healthz and /readyz.`),
      "",
    ]);
    const totalSeconds = scenario.spec.duration / SECOND;
    const isOver = () => signal.aborted || simulation.hasSettled || checker.breach !== undefined;
    let peakPerHour = 0;
    do {
      const paced = setTimeout(TURN_MS / flags.speed, undefined, { signal }).catch(() => undefined);
      await time.run({ untilMs: time.nowMs + TURN_MS });
      await copy.catchUp(log);
      await tell();
      const figures = meter.figures(false);
      // While a replacement runs beside the nodes that it replaces, the cost is Kerf's own doing and no saving.
      if (narrator.planId === undefined) peakPerHour = Math.max(peakPerHour, figures.costPerHour);
      progressBar(terminal)({ ...figures, atMs: time.nowMs, totalSeconds: Math.max(totalSeconds, figures.seconds) });
      await paced;
    } while (!isOver() && time.nowMs < time.startMs + scenario.spec.duration);
    terminal.status("");
    if (checker.breach) throw new Error(`The simulation broke an invariant: ${checker.breach.message}`);
    await terminal.print([
      ...section(signal.aborted ? "Stopped early" : "The end", endingLines(simulation, peakPerHour)),
      ...section("It is all in the log. Try these", suggestionLines(terminal, narrator, location)),
    ]);
  } finally {
    server.close().closeAllConnections();
    await copy?.close();
  }
}

export async function demo(terminal: Terminal, flags: DemoFlags): Promise<void> {
  const stop = new AbortController();
  const abort = () => stop.abort();
  // npm passes a terminal's Ctrl-C on, so it can come twice.
  process.on("SIGINT", abort).on("SIGTERM", abort);
  await play(terminal, flags, stop.signal).finally(() => process.off("SIGINT", abort).off("SIGTERM", abort));
}
