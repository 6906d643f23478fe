import type { Machine } from "../../projections/machines.ts";
import type { Finding } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import type { Proposal } from "../repack/proposal.ts";

const ALTERNATIVES_KEPT = 3;

/** Equal for two lists of the same nodes. */
export const idOf = (machines: readonly Machine[]): string =>
  machines
    .map(({ subject }) => subject.name)
    .sort()
    .join();

function whyLost({ savingMicros, pods }: Proposal, best: Proposal | undefined, refused: Finding | undefined): string {
  if (refused) return refused.kind === "NoCheaperOption" ? refused.cause : refused.kind;
  if (savingMicros <= (best?.savingMicros ?? 0)) return "SavesLess";
  return pods.length > (best?.pods.length ?? 0) ? "EvictsMore" : "NeedsMoreRoom";
}

/** The runners-up that are logged with a plan. `proposals` has the most promising first. */
export function alternativesTo(
  best: Proposal | undefined,
  proposals: readonly Proposal[],
  refused: ReadonlyMap<Proposal, Finding>,
): Repack["alternatives"] {
  const bestId = idOf(best?.machines ?? []);
  const figuresOf = ({ machines, savingMicros, pods }: Proposal) => `${machines.length} ${savingMicros} ${pods.length}`;
  const others = new Map(
    proposals.filter(({ machines }) => idOf(machines) !== bestId).map((other) => [figuresOf(other), other]),
  );
  return [...others.values()].slice(0, ALTERNATIVES_KEPT).map((proposal) => ({
    nodes: proposal.machines.length,
    launches: proposal.launches.length,
    savingMicros: proposal.savingMicros,
    evictions: proposal.pods.length,
    lost: whyLost(proposal, best, refused.get(proposal)),
  }));
}
