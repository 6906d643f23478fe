import { canonicalJson } from "../../schemas/values/canonical.ts";
import { counted, listed } from "../../schemas/values/text.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { Totals, type WhatIf } from "../../schemas/what-if.ts";
import { idOf } from "./changes.ts";
import { rounded } from "./gauge.ts";
import type { Compared } from "./index.ts";

/** A baseline further than this from the recorded dollars is worth a warning. */
const TRUSTED_PERCENT = 10;

const minus = (a: Totals, b: Totals): Totals =>
  Totals.parse(
    Object.fromEntries(
      Totals.keyof().options.flatMap((key) =>
        a[key] === undefined ? [] : [[key, rounded(a[key] - (b[key] ?? 0), 6)]],
      ),
    ),
  );

function changesIn({ setup, changes }: Compared): string[] {
  const held = new Set(setup.recording.start.map(idOf));
  return [
    ...Array.from(changes.applied.keys(), (id) => `${held.has(id) ? "Replace" : "Add"} ${id}`),
    ...changes.assignments.map(({ text, pool }) =>
      pool === undefined ? `Set ${text} on every NodePool` : `Set ${text.slice(pool.length + 1)} on NodePool ${pool}`,
    ),
  ];
}

function notesOn(
  { setup, changes, baseline, changed, wasManaged, lastMs, problems }: Compared,
  errorPercent = 0,
): string[] {
  const { recording, hasHistory, cronJobs, untilMs } = setup;
  const { start, edits, casualties } = recording;
  const isAsked = changes.applied.size + changes.assignments.length > 0;
  const gistOf = ({ spec, metadata }: (typeof start)[number]) => canonicalJson([spec, metadata.annotations]);
  const isDifferent =
    [...changes.applied.keys()].some(
      (id) => !start.some((each) => idOf(each) === id) || edits.some(({ kind, key }) => `${kind} ${key}` === id),
    ) ||
    [...start, ...edits.flatMap(({ manifest }) => manifest ?? [])].some(
      (each) => changes.of(each) !== each && gistOf(changes.of(each)) !== gistOf(each),
    );
  const jobs = cronJobs.length > 0 ? `, and only its ${counted(cronJobs.length, "CronJob")} make new ones` : "";
  const breach = baseline.breach ?? changed.breach;
  return [
    ...problems.map(({ message }) => `${message}.`),
    !isAsked && "Nothing was changed, so both arms are the same.",
    isAsked && !isDifferent && "The changes say what the cluster has already.",
    ...changes.notes,
    changes.ignored.size > 0 && `Of what was applied, these kinds were ignored: ${listed([...changes.ignored])}.`,
    [...changes.applied.values()].some(({ kind }) => kind === "EC2NodeClass") &&
      "An applied EC2NodeClass sizes new nodes, and drifts none of those that run.",
    [...changes.applied.values()].some(({ kind }) => kind === "NodeOverlay") &&
      "Each arm is priced by its own NodeOverlays, so the difference includes the change of price itself.",
    !hasHistory && `The source shows one moment, so its pods stay as they are${jobs}.`,
    hasHistory &&
      !wasManaged &&
      "Kerf did not manage this cluster, and does in both arms. The baseline's distance from the record includes that.",
    Math.abs(errorPercent) > TRUSTED_PERCENT &&
      wasManaged &&
      `The baseline is ${Math.abs(errorPercent)}% from the recorded cost, so trust the difference between the arms more than either.`,
    lastMs !== undefined &&
      untilMs > lastMs &&
      `The log ends at ${formatTime(lastMs)}. From then on its last state is taken to hold.`,
    casualties.size > 0 &&
      `Failures are not replayed: ${counted(casualties.size, "node")} fell ill or were interrupted in the record.`,
    recording.hasSettingsChanged && "Kerf's config changed in this span. Both arms keep the one that it began with.",
    changed.arm.pendingPodsAtEnd > baseline.arm.pendingPodsAtEnd &&
      `With the changes ${counted(changed.arm.pendingPodsAtEnd, "pod")} still had no node at the end, so any saving is partly work not done.`,
    breach !== undefined && `The simulation broke an invariant, so its figures may be off: ${breach}`,
  ].filter((note) => typeof note === "string");
}

export function resultOf(compared: Compared): WhatIf {
  const { setup, recorded, pricesEstimated } = compared;
  const [baseline, changed] = [compared.baseline.arm, compared.changed.arm];
  const dollarsPercent = recorded?.dollars
    ? rounded((100 * (baseline.dollars - recorded.dollars)) / recorded.dollars, 1)
    : undefined;
  return {
    since: formatTime(setup.recording.sinceMs),
    until: formatTime(setup.untilMs),
    changes: changesIn(compared),
    pricesEstimated,
    baseline,
    changed,
    difference: minus(changed, baseline),
    recorded,
    baselineError: recorded && { ...minus(baseline, recorded), dollarsPercent },
    notes: notesOn(compared, dollarsPercent),
  };
}
