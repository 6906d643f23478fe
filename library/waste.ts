import { findingsOf } from "../analysis/waste/findings.ts";
import { groupingOf } from "../analysis/waste/grouping.ts";
import { reportOf } from "../analysis/waste/report.ts";
import type { State } from "../projections/state.ts";
import type { Waste } from "../schemas/waste.ts";

export interface WasteOptions {
  /** Adds `groups`. */
  by?: "namespace" | `label=${string}`;
  signal?: AbortSignal;
}

/** What `kerf waste -o json` prints, with no series. Fold nothing into the state until it has settled. */
export async function wasteOf(state: State, { by, signal }: WasteOptions = {}): Promise<Waste> {
  const grouping = groupingOf("by", by);
  return reportOf(await findingsOf(state, { signal }), grouping);
}
