import { isManaging, type State } from "../../projections/state.ts";
import { resetterOf, type Culprit } from "../../projections/waste.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { formatAmount } from "../../schemas/values/scalars.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import type { BlockerKind } from "../../schemas/waste.ts";
import { ANNOTATION, DISRUPTED_TAINT } from "../../schemas/well-known.ts";
import { editableFor } from "../explain/editable.ts";
import { remediesFor } from "../explain/remedies.ts";
import { few, tallied } from "../summaries.ts";
import { isSteerable, type Suspect } from "./holds.ts";

/** The suspects of one blocker, dearest first. */
export type Group = readonly [Suspect, ...Suspect[]];

const fieldFirst = (name: string): string => name.replace(/^(.*) (\S+)$/, "$2 of $1");

const TITLES: Record<BlockerKind, (name: string) => string> = {
  Empty: (name) => `Empty nodes in ${name}`,
  Unused: (name) => `Nodes that no pod ever used, in ${name}`,
  Underutilized: (name) => `Nodes that could be repacked now, in ${name}`,
  Leaving: (name) => `Nodes on their way out of ${name}`,
  Unhealthy: (name) => `Unhealthy nodes in ${name}`,
  ClockResets: (name) => `${name}, resetting the clock`,
  ConsolidateAfter: fieldFirst,
  Budget: fieldFirst,
  Policy: fieldFirst,
  Paused: fieldFirst,
  Fleet: (name) => `${name} of the fleet`,
  PodDisruptionBudget: (name) => name,
  DoNotDisrupt: (name) => `do-not-disrupt on ${name}`,
  PodStays: (name) => `Tolerations of ${name}`,
  NotRestartable: (name) => `${name}, which cannot be restarted`,
  Invalid: (name) => `${name}, which cannot be read`,
};
export const titleOf = ({ kind, name }: Culprit): string => TITLES[kind](name);

const LET_KERF = "Let Kerf manage the pool (kerf run --mode manage)";

const unannotate = ([node = "", ...more]: readonly string[]): string =>
  `Take the annotation off: kubectl annotate node ${node} ${ANNOTATION.doNotDisrupt}-${more.length > 0 ? `, and likewise for ${few(more, 2)}.` : ""}`;

function ofClockResets(state: State, { machine, hold }: Suspect) {
  const {
    culprit,
    verdict: { reason },
  } = hold;
  const everyMs = resetterOf(state, machine, Infinity)?.everyMs ?? 0;
  const after = reason.kind === "ConsolidateAfter" ? reason.afterMs : machine.pool?.consolidateAfter;
  const setting = reason.kind === "ConsolidateAfter" ? reason.setting : "consolidateAfter";
  const isOccupied = reason.kind === "ConsolidateAfter" && reason.occupied;
  const pool = `NodePool ${machine.poolName ?? ""}`;
  const every = formatDuration(everyMs);
  return {
    why: `Its pods land about every ${every}, and each restarts the clock, so ${setting}${typeof after === "number" ? ` (${formatDuration(after)})` : ""} never runs out.${isOccupied ? "" : " Nothing else runs there."}`,
    fixes: [
      ...(isSteerable(state, hold) ? [`${LET_KERF}: it steers new pods away from an empty node.`] : []),
      `Under Kerf, annotate the pods of ${culprit.name} with ${ANNOTATION.resetsClock}: "false".`,
      `Pin those pods to nodes that stay anyway, or set ${setting} below ${every} in ${pool}.`,
    ],
  };
}

/** Why a blocker's nodes stay, and what would free them. The dearest node stands for all. */
export function explanationOf(state: State, group: Group): { why: string; fixes: string[] } {
  const [first] = group;
  const { machine, hold } = first;
  const { culprit, verdict } = hold;
  const { reason } = verdict;
  const pool = `NodePool ${machine.poolName ?? ""}`;
  const said = describeReason(verdict.progress?.hold ?? reason, state.nowMs);
  const example = group.length > 1 ? `For one, ${machine.subject.name}: ${said}` : said;
  const editable = editableFor(state, machine);
  const kerfWould = (deed: string) => [
    isManaging(state) ? `None is needed: Kerf ${deed}.` : `${LET_KERF}: it ${deed}.`,
  ];
  switch (culprit.kind) {
    case "Empty":
      return { why: `They run no workload. ${example}`, fixes: kerfWould("removes them as the budgets allow") };
    case "Unused": {
      const after = "afterMs" in reason ? ` after ${formatDuration(reason.afterMs)}` : "";
      return {
        why: "They were launched, and no workload pod has ever run on them.",
        fixes: kerfWould(`removes a never-used node${after}, whatever consolidateAfter says`),
      };
    }
    case "Underutilized":
      return {
        why: "Nothing holds them, and their pods fit on fewer or cheaper nodes.",
        fixes: kerfWould("repacks them as the budgets allow; kerf plan shows how"),
      };
    case "Leaving": {
      const reasons = tallied(group.map(({ hold }) => (hold.verdict.due ?? hold.verdict.reason).kind));
      return {
        why: `They are due to go (${reasons}), and cost this until they have. ${example}`,
        fixes: ["None is needed, unless they linger: then kerf explain NODE says what they wait for."],
      };
    }
    case "Unhealthy":
      return {
        why: `${example} A repair replaces the node, so it buys back capacity and does not lower the bill.`,
        fixes: [
          ...kerfWould("repairs them by a clock that flapping does not restart"),
          ...remediesFor(verdict, editable),
        ],
      };
    case "ClockResets":
      return ofClockResets(state, first);
    case "ConsolidateAfter": {
      if (reason.kind !== "ConsolidateAfter") break;
      const lower = `Lower ${reason.setting} in ${pool}.`;
      const empties = group.filter(({ isWhole }) => isWhole).length;
      const sooner = `Under Kerf, annotate ${pool} with a shorter ${ANNOTATION.emptyAfter}, which only empty nodes go by.`;
      return {
        why: `A node stays for ${formatDuration(reason.afterMs)} after a pod last came or left.${empties > 0 ? ` ${counted(empties, "node")} of these ${empties === 1 ? "is" : "are"} empty.` : ""}`,
        fixes: empties > 0 && reason.setting === "consolidateAfter" ? [lower, sooner] : [lower],
      };
    }
    case "Budget":
      if (reason.kind !== "Budget") break;
      return {
        why: `It allows ${formatAmount(reason.budget.nodes)} of the nodes to go at a time. ${said}`,
        fixes: remediesFor(verdict, editable),
      };
    case "Policy":
      if (reason.kind !== "Policy" || reason.setting !== "consolidationPolicy") break;
      return {
        why: "It is WhenEmpty, so a node stays for as long as one pod runs on it, however little that pod needs.",
        fixes: [`Set spec.disruption.consolidationPolicy to WhenEmptyOrUnderutilized in ${pool}.`],
      };
    case "DoNotDisrupt":
      return {
        why: example,
        fixes: culprit.name.startsWith("Nodes")
          ? [unannotate(group.map((each) => each.machine.subject.name))]
          : [
              `Take ${ANNOTATION.doNotDisrupt} off the pods of ${culprit.name}.`,
              ...(verdict.untilMs ? [] : ["Give the annotation a duration, such as 4h, in place of true."]),
            ],
      };
    case "PodStays":
      return {
        why: example,
        fixes: [`Narrow the tolerations of ${culprit.name}, so that its pods do not tolerate ${DISRUPTED_TAINT.key}.`],
      };
    case "NotRestartable":
      return {
        why: example,
        fixes: [
          `If it can safely start again, annotate the pods of ${culprit.name} with ${ANNOTATION.restartable}: "true".`,
        ],
      };
    default:
  }
  return { why: example, fixes: remediesFor({ ...verdict, due: undefined }, editable) };
}
