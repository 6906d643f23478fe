/** Finds the edits that might save more than switching does, and keeps those that do. */
import { machinesOf } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import { culpritOf, workloadOf } from "../../projections/waste.ts";
import { memo } from "../../schemas/memo.ts";
import { subjectKey } from "../../schemas/verdicts.ts";
import { HOURS_A_MONTH } from "../../schemas/waste.ts";
import { mergePatch } from "../../simulator/world/api/admission.ts";
import type { Manifest } from "../../simulator/world/staging/restore/index.ts";
import { findingsOf, type Findings } from "../waste/findings.ts";
import type { Hold, Suspect } from "../waste/holds.ts";
import { isHeldByJob } from "../waste/jobs.ts";
import type { TrialOptions } from "../waste/trial.ts";
import { idOf } from "../what-if/changes.ts";
import type { Rewrite } from "../what-if/script.ts";
import { editFor, type Edit } from "./edits.ts";
import { compared, type Course } from "./estimate.ts";

/** A dollar a month. */
export const LEAST_MICROS = 1_000_000 / HOURS_A_MONTH;

/** Edits that save only together. */
export interface Fix {
  edits: Edit[];
  /** For an hour. */
  savedMicros: number;
}

/** With what a repack on paper says that they save. */
export interface Candidate extends Fix {
  rank: number;
}

/** Makes a function that gives the edits of the cluster `state` that free a node, or undefined if none would. */
function editorOf(state: State): (suspect: Suspect) => Edit[] | undefined {
  const known = new Map<string, { edit: Edit | undefined }>();
  return ({ machine: { poolName = "" }, hold, others }) => {
    const editOf = (each: Hold) =>
      memo(known, JSON.stringify([poolName, each.culprit]), () => ({ edit: editFor(state, poolName, each) })).edit;
    // What else holds the node has to be lifted too, unless time ends it.
    const lasting = others.filter(({ culprit, verdict }) => culprit.kind === "ClockResets" || !verdict.untilMs);
    const edits = [hold, ...lasting].map(editOf).reverse();
    return edits.every((edit) => edit !== undefined) ? edits : undefined;
  };
}

/** In a cluster that stands still, an edit that frees such a node a little sooner would seem to save for ever. */
const isPassing = (suspect: Suspect): boolean =>
  isHeldByJob(suspect) || (suspect.hold.culprit.kind === "DoNotDisrupt" && suspect.hold.verdict.untilMs !== undefined);

/** Repacks on paper the simulated nodes that edits of `state` could free. That is slow, so it looks first whether any are. */
export async function findingsIn(simulated: State, state: State, options: TrialOptions): Promise<Findings[]> {
  const isHeld = machinesOf(simulated).some((machine) => {
    const verdict = simulated.verdicts.get(subjectKey(machine.subject))?.verdict;
    const culprit = verdict && culpritOf(simulated, machine, verdict);
    return culprit && editFor(state, machine.poolName ?? "", { culprit, verdict });
  });
  const editsOf = editorOf(state);
  const isLasting = (suspect: Suspect) => options.doJobsEnd === true || !isPassing(suspect);
  const mayGo = (suspect: Suspect) => suspect.rank === 0 || (isLasting(suspect) && editsOf(suspect) !== undefined);
  return isHeld ? [await findingsOf(simulated, { ...options, mayGo })] : [];
}

/** One candidate for each set of edits that frees some node, dearest first. */
export function candidatesIn(state: State, all: readonly Findings[], isOpen?: (suspect: Suspect) => boolean) {
  const editsOf = editorOf(state);
  const candidates = new Map<string, Candidate>();
  for (const [suspect, savedMicros] of all.flatMap(({ repacked }) => [...repacked.savedMicros])) {
    const { rank } = suspect;
    const edits = rank > 0 && savedMicros > 0 && isOpen?.(suspect) !== false && editsOf(suspect);
    if (!edits) continue;
    const key = JSON.stringify(edits.map(({ title }) => title).sort());
    memo(candidates, key, () => ({ edits, savedMicros: 0, rank })).savedMicros += savedMicros;
  }
  return [...candidates.values()].sort((a, b) => b.savedMicros - a.savedMicros);
}

/** What opens a whole pool comes before what exposes one workload, as the second may need the first. */
export const inOrderOfMaking = (candidates: readonly Candidate[]): Candidate[] =>
  candidates.toSorted((a, b) => a.rank - b.rank || a.edits.length - b.edits.length);

/** Those of its edits that none of the fixes has. */
export function editsBeyond({ edits }: Fix, fixes: readonly Fix[]): Edit[] {
  const made = new Set(fixes.flatMap((fix) => fix.edits.map(({ title }) => title)));
  return edits.filter(({ title }) => !made.has(title) && made.add(title));
}

export const rewriteOf = (edits: readonly Edit[]): Rewrite => ({
  of: (recorded) =>
    edits
      .flatMap(({ patches }) => patches)
      .reduce(
        (manifest, [id, patch]) => (id === idOf(recorded) ? (mergePatch(manifest, patch) as Manifest) : manifest),
        recorded,
      ),
  ofPod: (recorded) =>
    edits.reduce((pod, { pods }) => (pods?.workload === workloadOf(pod) ? { ...pod, ...pods.fields } : pod), recorded),
});

export interface Trials {
  baseline: Course;
  candidates: readonly Candidate[];
  tries: number;
  /** A saving below this share of the cost may be chance. */
  noise: number;
  play: (changes: Rewrite, doing: string) => Promise<Course>;
}

/** Simulates each candidate on top of those that were kept, so that no dollar is counted twice. */
export async function triedFixes({ baseline, candidates, tries, noise, play }: Trials) {
  const chosen = inOrderOfMaking(candidates.slice(0, tries));
  const fixes: Fix[] = [];
  let best = baseline;
  for (const [at, candidate] of chosen.entries()) {
    const edits = editsBeyond(candidate, fixes);
    if (edits.length === 0) continue;
    const changes = rewriteOf([...fixes.flatMap((fix) => fix.edits), ...edits]);
    const course = await play(changes, `trying fix ${at + 1} of ${chosen.length}`);
    const [before, after] = compared(best, course);
    const savedMicros = before.priceMicros - after.priceMicros;
    if (savedMicros < Math.max(LEAST_MICROS, noise * before.priceMicros) || course.pendingPods > best.pendingPods)
      continue;
    fixes.push({ edits, savedMicros });
    best = course;
  }
  return { fixes, untried: candidates.length - chosen.length };
}
