import { decide } from "../../deciders/decide.ts";
import { DEFAULT_PLAN_STEPS } from "../../deciders/scheduling/plan-types.ts";
import { gistOf, subjectKey, type Subject } from "../../schemas/verdicts.ts";
import { decideFully, type Judged } from "../decide.ts";
import type { Moment } from "../source.ts";

/**
 * Decides again, for today's figures. Where a controller has recorded a verdict on the subject, the least search that
 * comes to the same one is enough, and a search to the end can take long.
 */
export function judge({ state, isAsRecorded }: Moment, subject: Subject | undefined): Judged {
  const recorded = subject && state.verdicts.get(subjectKey(subject));
  for (const steps of isAsRecorded ? [0, DEFAULT_PLAN_STEPS].slice(recorded ? 0 : 1) : []) {
    const decided = decide(state, { steps });
    const verdicts = new Map(decided.verdicts.map((each) => [subjectKey(each.subject), each.verdict]));
    const verdictOn = (each: Subject) => verdicts.get(subjectKey(each));
    const verdict = subject && verdictOn(subject);
    if (steps > 0 || (verdict && recorded && gistOf(verdict) === gistOf(recorded.verdict)))
      return { ...decided, verdictOn };
  }
  return decideFully(state);
}
