/** The fleet's commitments as people see them. AWS applies one wherever it can, so its use does not depend on the shares. */
import { priceOfPart, sizeOf } from "../../projections/fleet/shares.ts";
import type { Commitment } from "../../schemas/commitment.ts";
import type { CommitmentStatus, FleetProblem } from "../../schemas/fleet/status.ts";
import { toDollars } from "../../schemas/values/scalars.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { drawsOn } from "../deciders/bystanders.ts";
import { Holdings, wholesOf, type Stake } from "../deciders/shares.ts";
import type { FleetState } from "../log/state.ts";

const fractionOf = (part: number, whole: number): number => (whole > 0 ? Math.round((part / whole) * 1e4) / 1e4 : 0);

export function scopeOf(commitment: Commitment): string {
  const { region, platform, zone: place = region } = commitment;
  const what =
    commitment.kind === "SavingsPlan"
      ? `${commitment.family ?? "every type"} at ${commitment.discountPercent}% off`
      : `${commitment.count} × ${commitment.instanceType}`;
  return [what, platform && `on ${platform}`, place && `in ${place}`].filter(Boolean).join(" ");
}

export function commitmentStatuses(state: FleetState, refOf: (id: string) => string): CommitmentStatus[] {
  const declared = state.facts.policy?.commitments;
  if (!declared) return [];
  const holdings = new Holdings(state);
  return declared.map((whole) => {
    const isExpired = !holdings.wholes.includes(whole);
    const stakes = isExpired ? [] : holdings.stakesIn(whole);
    const size = sizeOf(whole);
    const total = (of: (stake: Stake) => number) => stakes.reduce((sum, stake) => sum + of(stake), 0);
    const dollarsOf = (part: number) => toDollars(priceOfPart(whole, part));
    const draws = holdings.drawsOn(whole);
    const drawOf = (id: string) => draws.find(({ cluster }) => cluster === id);
    // A cluster that has stopped taking orders still has its last need.
    const usedBy = ({ member, need }: Pick<Stake, "member" | "need">) => (drawOf(member.id) ?? need)?.running ?? 0;
    const listed = stakes.filter(({ need, ceiling }) => ceiling > 0 || need?.fits);
    const others = draws.filter(
      ({ cluster, running }) => running > 0 && !listed.some(({ member }) => member.id === cluster),
    );
    const running = others.reduce(
      (sum, draw) => sum + draw.running,
      listed.reduce((sum, stake) => sum + usedBy(stake), 0),
    );
    const used = Math.min(running, size);
    return {
      name: whole.name,
      kind: whole.kind,
      covers: scopeOf(whole),
      state: isExpired ? "expired" : "active",
      expiresAt: whole.expiresAtMs === undefined ? undefined : formatTime(whole.expiresAtMs),
      costPerHour: isExpired ? 0 : dollarsOf(size),
      unusedPerHour: isExpired ? 0 : dollarsOf(size - used),
      unsharedPerHour: isExpired ? 0 : dollarsOf(Math.max(size - total(({ given }) => given), 0)),
      use: fractionOf(used, size),
      coverage: fractionOf(used, running),
      shares: [
        ...listed.map(({ member, need, given }) => ({
          cluster: refOf(member.id),
          share: fractionOf(given, size),
          costPerHour: dollarsOf(given),
          uses: fractionOf(usedBy({ member, need }), size),
          couldUse: fractionOf(need?.possible ?? 0, size),
          acknowledged:
            !holdings.mayHoldMore(member) &&
            (member.report.commitments?.held.find(({ name }) => name === whole.name)?.size ?? 0) === given,
        })),
        ...others.map(({ cluster, running, taken }) => ({
          cluster: refOf(cluster),
          share: 0,
          costPerHour: 0,
          uses: fractionOf(running, size),
          couldUse: fractionOf(running, size),
          acknowledged: true,
          keptBack: fractionOf(taken, size),
        })),
      ],
    };
  });
}

/** Bystanders state their cost at list price, of which the fleet's commitments pay this much. */
export const coveredForBystanders = (state: FleetState, isCounted: (id: string) => boolean): number =>
  drawsOn(state, wholesOf(state)).reduce((sum, draw) => sum + (isCounted(draw.cluster) ? draw.coveredMicros : 0), 0);

export function commitmentProblems(state: FleetState): FleetProblem[] {
  const declared = state.facts.policy?.commitments;
  if (!declared) return [];
  const holdings = new Holdings(state);
  function faultOf(whole: Commitment): string | undefined {
    if (!holdings.wholes.includes(whole)) return `expired at ${formatTime(whole.expiresAtMs ?? 0)}: renew or remove it`;
    const needs = holdings.stakesIn(whole).flatMap(({ need }) => need ?? []);
    const isDrawnOn = holdings.drawsOn(whole).some(({ running }) => running > 0);
    if (needs.length > 0 && !isDrawnOn && !needs.some(({ fits }) => fits))
      return `is for ${scopeOf(whole)}, which no cluster runs and no pool allows`;
    return undefined;
  }
  return declared.flatMap((whole) => {
    const fault = faultOf(whole);
    return fault ? { kind: "Commitment" as const, message: `Commitment ${whole.name} ${fault}` } : [];
  });
}
