import type { Step } from "../analysis/explain/explanation.ts";
import type { Explanation } from "../analysis/explain/index.ts";
import { counted } from "../schemas/values/text.ts";
import { formatTimeNear } from "../schemas/values/time.ts";
import { headings, styled, table, wrapped, type Line, type Span } from "./terminal.ts";

const CAUSES_LISTED = 40;
const STEPS_LISTED = 12;

export const timeIn = ({ at }: Explanation, time: string): string => formatTimeNear(Date.parse(time), Date.parse(at));

const rowOf = (explanation: Explanation, { seq, at, summary, commandId, outcome }: Step): Span[] => [
  `${seq}`,
  timeIn(explanation, at),
  `${summary}${commandId ? ` [${commandId}]` : ""}${outcome ? ` -> ${outcome.summary} (record ${outcome.seq})` : ""}`,
];

const left = (count: number, what: string): Line[] =>
  count > 0 ? [styled("dim", `  ${counted(count, what)} left out; --all lists every step.`)] : [];

const stepTable = (explanation: Explanation, steps: readonly Step[]): Line[] =>
  steps.length > 0
    ? table([headings("RECORD", "TIME", "WHAT"), ...steps.map((step) => rowOf(explanation, step))], "  ")
    : [];

/** A long chain loses its middle, which is evictions. */
export function causeLines(explanation: Explanation, all: boolean): Line[] {
  const { causes } = explanation;
  const shown =
    all || causes.length <= CAUSES_LISTED
      ? causes
      : [...causes.slice(0, CAUSES_LISTED / 2), ...causes.slice(-CAUSES_LISTED / 2)];
  return [...stepTable(explanation, shown), ...left(causes.length - shown.length, "middle step")];
}

/** What the chain of causes has not shown, less the routine that went well. */
export function historyLines(explanation: Explanation, all: boolean): Line[] {
  const { history, causes, karpenter } = explanation;
  if (all) return stepTable(explanation, history);
  const keyOf = ({ seq, summary }: Step) => `${seq} ${summary}`;
  const told = new Set(causes.map(keyOf));
  const rest = history.filter((step) => !told.has(keyOf(step)));
  const isDull = ({ topic, outcome }: Step) =>
    (["routine", "deletion", "clock"].includes(topic) && (outcome?.result ?? "done") === "done") ||
    (topic === "verdict" && karpenter !== undefined);
  const shown = rest.filter((step) => !isDull(step)).slice(-STEPS_LISTED);
  return [...stepTable(explanation, shown), ...left(rest.length - shown.length, "routine or earlier step")];
}

/** Where each stands now, and then what each said, in one order of time. */
export function karpenterLines(explanation: Explanation, all: boolean): Line[] {
  const { karpenter, history, verdict, reason, machine, gone } = explanation;
  if (!karpenter) return [];
  const clock = machine?.lastPodEventTime
    ? ` Its own clock stands at ${timeIn(explanation, machine.lastPodEventTime)}.`
    : "";
  const kerfs = gone ? karpenter.kerfWouldHave : verdict && `Its verdict is ${verdict} (${reason ?? ""}).${clock}`;
  const steps = [
    ...karpenter.steps.map((step) => ({ ...step, who: "Karpenter" })),
    ...history.filter(({ topic }) => topic === "verdict").map((step) => ({ ...step, who: "Kerf" })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const shown = all ? steps : steps.slice(-STEPS_LISTED);
  const rows = shown.map(({ seq, at, who, summary }) => [`${seq ?? "-"}`, timeIn(explanation, at), who, summary]);
  return [
    ...wrapped("  Karpenter  ", karpenter.stance ?? ""),
    ...wrapped("  Kerf       ", (karpenter.stance && kerfs) ?? ""),
    ...(rows.length > 0 ? table([headings("RECORD", "TIME", "WHO", "WHAT"), ...rows], "  ") : []),
    ...left(steps.length - shown.length, "earlier step"),
  ];
}
