import type { Waste } from "../../schemas/waste.ts";
import type { Moment } from "../source.ts";
import { resolveWhen, type When } from "../time.ts";
import { findingsOf, type Findings } from "./findings.ts";
import type { Grouping } from "./grouping.ts";
import { reportOf } from "./report.ts";
import { usageSeries } from "./series.ts";
import type { TrialOptions } from "./trial.ts";

export interface WasteOptions extends TrialOptions {
  /** Where the series begins. By default where the log does. */
  since?: When;
  /** Adds `groups`. */
  by?: Grouping;
  /** Those of this moment, if they have been made already. */
  findings?: Findings;
}

/** What the cluster would no longer cost with each blocker lifted, as `kerf waste -o json` prints it. */
export async function wasteOf(moment: Moment, options: WasteOptions = {}): Promise<Waste> {
  const { since, by, signal, findings = await findingsOf(moment.state, options) } = options;
  const sinceMs = since && resolveWhen(since, moment.state.nowMs);
  return { ...reportOf(findings, by), series: await usageSeries(moment, sinceMs, signal) };
}
