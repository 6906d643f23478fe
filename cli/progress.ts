/** Lines for `terminal.status`, which `terminal.status("")` takes away. */
import { formatDollars } from "../analysis/money.ts";
import type { OnProgress } from "../analysis/source.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";
import type { Progress } from "../simulator/simulate.ts";
import { bar } from "./charts.ts";
import type { Terminal } from "./terminal.ts";

const BAR_COLUMNS = 20;

/** `share` is from 0 to 1. */
export const shareBar = (share: number): string => `[${bar(share, 1, BAR_COLUMNS).padEnd(BAR_COLUMNS)}]`;

export const progressBar =
  (terminal: Terminal) =>
  ({ seconds, totalSeconds, nodes, costPerHour, unboundPods }: Progress): void => {
    const fleet = `${counted(nodes, "node")}, ${formatDollars(costPerHour)} an hour, ${unboundPods} pending`;
    terminal.status(`${shareBar(seconds / totalSeconds)} ${formatDuration(seconds * SECOND)}: ${fleet}`);
  };

export const recordProgress =
  (terminal: Terminal, doing: string): OnProgress =>
  ({ records, total }) =>
    terminal.status(
      `${shareBar(records / total)} ${doing}: ${Math.min(records, total)} of ${counted(total, "record")}`,
    );
