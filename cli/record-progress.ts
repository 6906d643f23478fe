import type { OnProgress } from "../analysis/source.ts";
import { counted } from "../schemas/values/text.ts";
import { bar } from "./charts.ts";
import type { Terminal } from "./terminal.ts";

const BAR_COLUMNS = 20;

/** Draws how far a reading of a log has come. `terminal.status("")` takes it away. */
export const recordProgress =
  (terminal: Terminal, doing: string): OnProgress =>
  ({ records, total }) =>
    terminal.status(
      `[${bar(records, total, BAR_COLUMNS).padEnd(BAR_COLUMNS)}] ${doing}: ${Math.min(records, total)} of ${counted(total, "record")}`,
    );
