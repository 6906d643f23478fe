import type { Permit, Refusal } from "../../schemas/fleet/permit.ts";
import type { Limit } from "../../schemas/fleet/policy.ts";
import type { Member } from "../../schemas/fleet/report.ts";
import { selects } from "../../schemas/fleet/selector.ts";
import { countOf } from "../../schemas/values/scalars.ts";
import type { FleetState } from "../log/state.ts";
import { ownReportOf } from "./pass.ts";

export const limitsOn = ({ facts }: FleetState, member: Member): Limit[] =>
  facts.policy?.limits.filter(({ selector }) => selects(selector, member)) ?? [];

/** One limit, and what counts against it. */
export class LimitUse {
  readonly members: Member[];
  /** Those that can still disrupt without a permit. */
  readonly unbound: Member[];
  readonly allowed: { nodes: number; clusters: number };
  nodes = 0;
  readonly #busy = new Set<string>();

  /** A silent cluster counts as it was last heard: for all that the hub knows, each of its permits is in use. */
  constructor(
    state: FleetState,
    readonly limit: Limit,
    permits: readonly Permit[],
  ) {
    const members = (this.members = [...state.members.values()].filter((member) => selects(limit.selector, member)));
    const total = members.reduce((sum, { nodes }) => sum + nodes, 0);
    this.unbound = members.filter((member) => !ownReportOf(state, member)?.limits.length);
    this.allowed = {
      nodes: limit.nodes ? countOf(limit.nodes, total) : Infinity,
      clusters: limit.clusters ? countOf(limit.clusters, members.length) : Infinity,
    };
    const ids = new Set(members.map(({ id }) => id));
    for (const { cluster } of permits) if (ids.has(cluster)) this.take(cluster);
    for (const { id, report } of members) if (report.unpermitted > 0) this.take(id, report.unpermitted);
  }

  get clusters(): number {
    return this.#busy.size;
  }

  take(cluster: string, nodes = 1): void {
    this.nodes += nodes;
    this.#busy.add(cluster);
  }

  refusalTo(cluster: string): Refusal | undefined {
    const [limit, { nodes, clusters }] = [this.limit.name, this.allowed];
    if (this.nodes >= nodes) return { limit, cause: "nodes", allowed: nodes };
    if (this.clusters + Number(!this.#busy.has(cluster)) > clusters)
      return { limit, cause: "clusters", allowed: clusters };
    return this.unbound.some(({ silent }) => !silent) ? { limit, cause: "unacknowledged" } : undefined;
  }
}
