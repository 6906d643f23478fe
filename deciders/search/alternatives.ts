import type { Machine } from "../../projections/machines.ts";
import type { Finding } from "../../schemas/reasons/repack.ts";
import type { Repack } from "../../schemas/repack.ts";
import type { Replacement } from "./replacement.ts";

const ALTERNATIVES_KEPT = 3;

/** Equal for two lists of the same nodes. */
export const idOf = (machines: readonly Machine[]): string =>
  machines
    .map(({ subject }) => subject.name)
    .sort()
    .join();

function whyLost(
  { savingMicros, pods }: Replacement,
  best: Replacement | undefined,
  refused: Finding | undefined,
): string {
  if (refused) return refused.kind === "NoCheaperOption" ? refused.cause : refused.kind;
  if (savingMicros <= (best?.savingMicros ?? 0)) return "SavesLess";
  return pods.length > (best?.pods.length ?? 0) ? "EvictsMore" : "NeedsMoreRoom";
}

/** The runners-up that are logged with a plan. `replacements` has the most promising first. */
export function alternativesTo(
  best: Replacement | undefined,
  replacements: readonly Replacement[],
  refused: ReadonlyMap<Replacement, Finding>,
): Repack["alternatives"] {
  const bestId = idOf(best?.machines ?? []);
  const figuresOf = ({ machines, savingMicros, pods }: Replacement) =>
    `${machines.length} ${savingMicros} ${pods.length}`;
  const others = new Map(
    replacements.filter(({ machines }) => idOf(machines) !== bestId).map((other) => [figuresOf(other), other]),
  );
  return [...others.values()].slice(0, ALTERNATIVES_KEPT).map((replacement) => ({
    nodes: replacement.machines.length,
    launches: replacement.launches.length,
    savingMicros: replacement.savingMicros,
    evictions: replacement.pods.length,
    lost: whyLost(replacement, best, refused.get(replacement)),
  }));
}
