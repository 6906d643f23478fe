import { formatDollars } from "../analysis/money.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";
import type { Progress } from "../simulator/simulate.ts";
import type { Terminal } from "./terminal.ts";

const BAR_COLUMNS = 20;

/** `share` is from 0 to 1. */
export const shareBar = (share: number): string =>
  `[${"#".repeat(Math.round(BAR_COLUMNS * share)).padEnd(BAR_COLUMNS, "-")}]`;

/** Draws a simulation's progress. `terminal.status("")` takes it away. */
export const progressBar =
  (terminal: Terminal) =>
  ({ seconds, totalSeconds, nodes, costPerHour, unboundPods }: Progress): void => {
    const fleet = `${counted(nodes, "node")}, ${formatDollars(costPerHour)} an hour, ${unboundPods} pending`;
    terminal.status(`${shareBar(seconds / totalSeconds)} ${formatDuration(seconds * SECOND)}: ${fleet}`);
  };
