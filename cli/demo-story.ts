/** What the demo tells of its fleet. */
import { formatDollars } from "../analysis/money.ts";
import { Narrator } from "../analysis/narration.ts";
import { grouped } from "../analysis/timeline.ts";
import { FEATURED } from "../hub/simulated/demo.ts";
import type { SimulatedFleet } from "../hub/simulated/fleet.ts";
import { brokersOf } from "../log/kafka/address.ts";
import type { LogRecord } from "../schemas/records.ts";
import { counted } from "../schemas/values/text.ts";
import { formatTime, formatTimeNear } from "../schemas/values/time.ts";
import { shellWord, styled, table, type Line, type Terminal } from "./terminal.ts";

interface Remark {
  atMs: number;
  cluster: string;
  isKerf: boolean;
  text: string;
}

/** What Kerf and each cluster have done since it was last asked. */
export class Commentary {
  readonly narrators = new Map<string, Narrator>();
  readonly #untold: Remark[] = [];

  note(record: LogRecord): void {
    const { cluster, atMs } = record;
    const narrator = this.narrators.get(cluster) ?? new Narrator();
    this.narrators.set(cluster, narrator);
    for (const text of narrator.tell(record)) this.#untold.push({ atMs, cluster, isKerf: true, text });
  }

  take({ clusters }: SimulatedFleet): Remark[] {
    for (const { name: cluster, simulation } of clusters) {
      const events = simulation.chronicle.events.splice(0).filter(({ kind }) => kind === "step" || kind === "fault");
      for (const { at, message } of grouped(events, Infinity))
        this.#untold.push({ atMs: Date.parse(at), cluster, isKerf: false, text: message });
    }
    return this.#untold.splice(0).sort((a, b) => a.atMs - b.atMs);
  }
}

export function remarkLines(remarks: readonly Remark[], { clusters, time }: SimulatedFleet): Line[] {
  const width = Math.max(...clusters.map(({ name }) => name.length));
  return remarks.map(({ atMs, cluster, isKerf, text }) => [
    styled("dim", `${formatTimeNear(atMs, time.nowMs)}  `),
    `${cluster.padEnd(width)}  `,
    styled("green", isKerf ? "Kerf  " : "      "),
    isKerf ? text : styled("dim", text),
  ]);
}

export const remarkJson = ({ atMs, cluster, isKerf, text }: Remark) => ({
  at: formatTime(atMs),
  cluster,
  by: isKerf ? "kerf" : "world",
  message: text,
});

/** Under npm start, Kerf is not on the path. */
export const commandIn = ({ env }: Terminal): string => (env.npm_command ? "node dist/cli/main.js" : "kerf");

export function endingLines({ clusters }: SimulatedFleet): Line[] {
  const rows = clusters.map(({ name, simulation }) => {
    const { costPerHour, nodes, launches, terminations, evictions } = simulation.meter.figures(false);
    const done = `Kerf launched ${launches}, terminated ${terminations} and evicted ${counted(evictions, "pod")}.`;
    return [name, `${counted(nodes, "node")} at ${formatDollars(costPerHour)} an hour.`, done];
  });
  return [...table(rows, "  "), styled("dim", "  Prices are the built-in estimates.")];
}

export function suggestionLines(terminal: Terminal, { narrators }: Commentary, location: string): Line[] {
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
