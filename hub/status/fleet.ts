import { selects, withNames } from "../../schemas/fleet/selector.ts";
import type { ClusterStatus, FleetProblem, FleetStatus } from "../../schemas/fleet/status.ts";
import type { Selector } from "../../schemas/values/requirements.ts";
import { toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { listed } from "../../schemas/values/text.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { drawsOn } from "../deciders/bystanders.ts";
import { freezesOn } from "../deciders/freezes.ts";
import { wholesOf } from "../deciders/shares.ts";
import { ceilingOf } from "../log/shares.ts";
import type { FleetState, Rows } from "../log/state.ts";
import { Brakes } from "./brakes.ts";
import { commitmentProblems, coveredForBystanders } from "./commitments.ts";
import { rowOf, totalsOf, type Sighting, type Trends } from "./rows.ts";

export interface FleetView extends Pick<FleetStatus, "hub" | "problems"> {
  nowMs: number;
  state: FleetState;
  sightings: readonly Sighting[];
  trends: Trends;
  /** By cluster: why its orders could not be sent. */
  unsent?: ReadonlyMap<string, string>;
}

function problemsOf({ state, unsent }: FleetView, member: Rows["members"], permits: string[]): FleetProblem[] {
  const problems: FleetProblem[] = [];
  const { orders } = member.report;
  if (member.silent && permits.length > 0) {
    const message = `It holds permit ${listed(permits.slice(0, 5), permits.length)}, which counts until it reports or an operator releases it`;
    problems.push({ kind: "PermitStuck", message });
  }
  const shares = member.silent ? ceilingOf(state, member).map(({ name }) => name) : [];
  if (shares.length > 0) {
    const message = `Its share of ${listed(shares.slice(0, 5), shares.length)} goes to no other cluster until it reports or is forgotten`;
    problems.push({ kind: "ShareStuck", message });
  }
  if (orders && orders.fleet !== state.facts.fleet)
    problems.push({
      kind: "OtherFleet",
      message: "Its orders come from another fleet log. The first change to this one replaces them",
    });
  else if (orders && orders.seq > state.seq)
    problems.push({
      kind: "OtherFleet",
      message: "Its orders are newer than this fleet log, so it ignores this hub's",
    });
  const failure = unsent?.get(member.id);
  if (failure) problems.push({ kind: "TakesNoOrders", message: `Its orders cannot be sent: ${failure}` });
  return problems;
}

function clusterStatusOf(view: FleetView, brakes: Brakes, sighting: Sighting): ClusterStatus {
  const { state, trends } = view;
  const row = rowOf(sighting, trends);
  const member = state.members.get(sighting.id);
  if (!member) {
    const isDeaf =
      state.facts.isInCharge &&
      sighting.mode === "manage" &&
      sighting.freshness === "live" &&
      !sighting.reports &&
      sighting.head?.seq !== 0;
    if (isDeaf)
      row.problems.push({
        kind: "TakesNoOrders",
        message: "It has fleet.join: never, so no policy, freeze or rollout binds it",
      });
    const draws = sighting.freshness === "live" ? [] : drawsOn(state, wholesOf(state));
    const kept = draws
      .filter(({ cluster, taken }) => cluster === sighting.id && taken > 0)
      .map(({ whole }) => whole.name);
    if (kept.length > 0) {
      const message = `What it last used of ${listed(kept.slice(0, 5), kept.length)} goes to no other cluster until it reports or is forgotten`;
      row.problems.push({ kind: "ShareStuck", message });
    }
    return row;
  }
  const permits = [...state.permits.values()].filter(({ cluster }) => cluster === member.id).map(({ id }) => id);
  return {
    ...row,
    takesOrders: sighting.reports ?? true,
    frozen: freezesOn(state, member).some((freeze) => freeze.hasBegun && brakes.hasAcknowledged(freeze, sighting)),
    permits: { held: permits.length, wanted: member.report.wanted, refusal: member.refusal },
    problems: [...row.problems, ...problemsOf(view, member, permits)],
  };
}

export function statusOf(view: FleetView, selector: Selector): FleetStatus {
  const { nowMs, hub, problems, state, sightings } = view;
  const brakes = new Brakes(state, sightings);
  const wanted = withNames(selector, sightings);
  const selected = sightings.filter((sighting) => selects(wanted, sighting));
  const policy = state.facts.policy && brakes.policy(state.facts.policy);
  const totals = totalsOf(selected);
  const unshared = selector.length > 0 ? [] : (policy?.commitments ?? []);
  const costMicros = unshared.reduce((sum, each) => sum + toMicros(each.unsharedPerHour), toMicros(totals.costPerHour));
  const isCounted = (id: string) => selector.length === 0 && selected.some((each) => each.id === id && each.figures);
  const paidMicros = Math.max(costMicros - Math.round(coveredForBystanders(state, isCounted)), 0);
  return {
    at: formatTime(nowMs),
    hub,
    totals: { clusters: selected.length, ...totals, costPerHour: toDollars(paidMicros) },
    clusters: selected.map((sighting) => clusterStatusOf(view, brakes, sighting)),
    policy,
    permits: brakes.permits(),
    freezes: Array.from(state.freezes.values(), (freeze) => brakes.freeze(freeze)),
    rollouts: Array.from(state.rollouts.values(), (rollout) => brakes.rollout(rollout)).reverse(),
    problems: [...problems, ...commitmentProblems(state)],
  };
}
