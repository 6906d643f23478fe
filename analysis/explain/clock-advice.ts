import type { Machine } from "../../projections/machines.ts";
import type { OwnerMoves } from "../../projections/moves.ts";
import { isManaging, type State } from "../../projections/state.ts";
import { settingOf } from "../../schemas/settings.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { listed } from "../../schemas/values/text.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import { ANNOTATION, IDLE_TAINT } from "../../schemas/well-known.ts";

const podsOf = (owners: readonly string[]): string =>
  owners.join() === "no owner" ? "pods with no owner" : `the pods of ${listed(owners)}`;

const resetsClock = (whose: string): string =>
  `Annotate ${whose} with ${ANNOTATION.resetsClock}: "false". Such pods hold a node while they run, but do not move its clock.`;

function idleTaint(state: State, { node }: Machine): string {
  const taint = `${IDLE_TAINT.key}:${IDLE_TAINT.effect}`;
  if (!isManaging(state))
    return `Run Kerf with --mode manage. It taints an empty node ${taint}, so new pods go elsewhere while there is room.`;
  const has = node && hasTaint(node.taints, IDLE_TAINT) ? "It has" : "While it is empty it gets";
  return `Leave room on other nodes. ${has} the taint ${taint}, so a pod lands here only if it fits nowhere else or tolerates that.`;
}

/** For a node that stays because of its clock, or of pods that keep coming back. */
export function clockAdvice(state: State, machine: Machine, { reason }: Verdict, owners: readonly OwnerMoves[]) {
  const { pool } = machine;
  const advice = { notes: [] as string[], remedies: [] as string[] };
  if (!pool || !["ConsolidateAfter", "Policy", "NotEvaluated"].includes(reason.kind)) return advice;
  const isOccupied = reason.kind === "ConsolidateAfter" && reason.occupied;
  const emptyAfter = isOccupied ? undefined : settingOf(state.facts.settings, pool, "emptyAfter");
  const [afterMs, setting] = [
    emptyAfter ?? pool.consolidateAfter,
    emptyAfter === undefined ? "consolidateAfter" : ANNOTATION.emptyAfter,
  ];
  if (afterMs === "Never") return advice;

  const resetters = owners
    .flatMap(({ owner, everyMs, lastAtMs }) =>
      everyMs !== undefined && everyMs < afterMs && state.nowMs - lastAtMs <= afterMs ? { owner, everyMs } : [],
    )
    .sort((a, b) => a.everyMs - b.everyMs);
  const [quickest] = resetters;
  if (quickest) {
    const whose = podsOf(resetters.map(({ owner }) => owner));
    const [least, most] = [quickest, resetters.at(-1) ?? quickest].map(({ everyMs }) => formatDuration(everyMs));
    const every = `${resetters.length > 1 ? "each " : ""}about every ${[...new Set([least, most])].join(" to ")}`;
    advice.notes.push(
      `${reason.kind === "ConsolidateAfter" ? "But" : "Besides,"} ${whose} land here ${every}, more often than ${setting} (${formatDuration(afterMs)}). While that goes on, its clock never runs out.`,
    );
    advice.remedies.push(resetsClock(whose));
  }
  if (isOccupied) {
    advice.remedies.push(`Lower consolidateAfter in NodePool ${pool.name}.`);
    if (advice.notes.length === 0) advice.remedies.push(resetsClock("pods that come and go often"));
    return advice;
  }
  if (advice.notes.length === 0 && reason.kind !== "ConsolidateAfter") return advice;
  if (reason.kind === "ConsolidateAfter" && reason.setting === ANNOTATION.unusedAfter) {
    advice.remedies.push(`Lower ${ANNOTATION.unusedAfter} on NodePool ${pool.name}.`);
    return advice;
  }
  advice.remedies.push(
    `Annotate NodePool ${pool.name} with a ${ANNOTATION.emptyAfter} below ${formatDuration(Math.min(afterMs, ...owners.map(({ everyMs }) => everyMs || Infinity)))}. Empty nodes then go sooner, and consolidateAfter still holds for the others.`,
  );
  if (advice.notes.length > 0) advice.remedies.push(idleTaint(state, machine));
  return advice;
}
