import type { State } from "../projections/state.ts";
import type { Savings } from "../schemas/savings.ts";
import type { ReaderOptions } from "./readers.ts";

export interface SavingsOptions extends ReaderOptions {
  /** Of a log: RFC 3339, or relative to its last record, as `-1d`. */
  since?: string;
  until?: string;
  signal?: AbortSignal;
}

/** What `kerf savings -o json` prints, for a folded state or for the location of a log. */
export async function savingsOf(source: State | string, options: SavingsOptions = {}): Promise<Savings> {
  // These bring the simulator, which most users of the package do not need.
  const { savingsOfLog, savingsOfState } = await import("../analysis/savings/index.ts");
  const { withLog } = await import("../analysis/source.ts");
  const { since, until, warn = (message: string) => process.emitWarning(message), ...rest } = options;
  if (typeof source !== "string") return savingsOfState(source, { since, until }, rest);
  return withLog(source, { ...rest, warn }, (log) => savingsOfLog(log, { since, until }, { ...rest, warn }));
}
