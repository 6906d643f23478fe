import { isManaging, type State } from "../projections/state.ts";
import type { Decision } from "../schemas/decisions.ts";
import { sameValue } from "../schemas/values/canonical.ts";
import { gistOf, subjectKey } from "../schemas/verdicts.ts";
import type { Decided } from "./decide.ts";

/** What of a pass goes into the log: its commands, and the verdicts that changed. Undefined if that is nothing. */
export function decisionOf(
  state: State,
  { commands, verdicts, searches }: Decided,
  version: string,
): Decision | undefined {
  const changed = new Map<string, Decision["verdicts"][number]>();
  const judged = new Set<string>();
  for (const { subject, verdict } of verdicts) {
    const key = subjectKey(subject);
    judged.add(key);
    const recorded = state.verdicts.get(key);
    if (recorded && gistOf(recorded.verdict) === gistOf(verdict)) continue;
    const same = JSON.stringify(verdict);
    const entry = changed.get(same) ?? { subjects: [], verdict };
    entry.subjects.push(subject);
    changed.set(same, entry);
  }
  const cleared = state.verdicts.values().flatMap(({ subject }) => (judged.has(subjectKey(subject)) ? [] : [subject]));

  const advice = !isManaging(state);
  const hasNewCommands = advice ? !sameValue(commands, state.facts.advice) : commands.length > 0;
  if (!hasNewCommands && changed.size === 0 && cleared.length + searches.length === 0) return undefined;
  return {
    sawSeq: state.seq,
    version,
    advice,
    commands,
    verdicts: [...changed.values()],
    cleared,
    ...(searches.length > 0 && { searches }),
  };
}
