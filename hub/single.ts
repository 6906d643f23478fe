import type { State } from "../projections/state.ts";
import { figuresOf } from "../runtime/fleet/figures.ts";
import { clusterIdOf } from "../schemas/fleet/report.ts";
import type { FleetStatus } from "../schemas/fleet/status.ts";
import type { Labels } from "../schemas/values/scalars.ts";
import { formatTime } from "../schemas/values/time.ts";
import { VERSION } from "../schemas/version.ts";
import { emptyFleet } from "./log/state.ts";
import { selectorFrom } from "./requests.ts";
import { statusOf } from "./status/fleet.ts";
import { Trends, type Sighting } from "./status/rows.ts";

/** A cluster as its own state shows it. */
export function sightingOfState(state: State, address: Sighting["address"]): Sighting {
  const { cluster: name, nowMs, facts } = state;
  return {
    id: clusterIdOf(name, facts.writer?.clusterUid),
    name,
    labels: {},
    mode: facts.writer?.mode,
    version: facts.writer?.version,
    freshness: "live",
    heardAt: formatTime(nowMs),
    problems: [],
    address,
    figures: figuresOf(state),
  };
}

/** A fleet of one, for a controller that shows its own cluster. */
export class SingleCluster {
  readonly #trends = new Trends();

  constructor(
    private readonly source: string,
    private readonly labels: Labels = {},
  ) {}

  status(state: State, selector?: string): FleetStatus {
    const { nowMs, cluster, facts } = state;
    const address = {
      location: this.source,
      cluster,
      observer: facts.writer?.mode === "observe",
      kind: "log",
    } as const;
    const sighting = { ...sightingOfState(state, address), labels: this.labels };
    if (sighting.figures) this.#trends.note(sighting.id, sighting.figures, nowMs);
    const hub = { role: "viewer", version: VERSION } as const;
    const view = { nowMs, hub, problems: [], state: emptyFleet(), sightings: [sighting], trends: this.#trends };
    return statusOf(view, selectorFrom(selector));
  }
}
