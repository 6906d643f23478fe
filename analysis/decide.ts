import type { Decided } from "../deciders/core/decided.ts";
import { decide } from "../deciders/decide.ts";
import type { State } from "../projections/state.ts";
import { subjectKey, type Subject, type Verdict } from "../schemas/verdicts.ts";

export interface Judged extends Decided {
  verdictOn(subject: Subject): Verdict | undefined;
}

/** Offline nothing waits for a pass, so every search runs to its end. */
export function decideFully(state: State): Judged {
  const decided = decide(state, { steps: Infinity });
  const verdicts = new Map(decided.verdicts.map(({ subject, verdict }) => [subjectKey(subject), verdict]));
  return { ...decided, verdictOn: (subject) => verdicts.get(subjectKey(subject)) };
}
