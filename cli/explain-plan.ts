import type { Explanation } from "../analysis/explain/index.ts";
import type { PlanAccount } from "../analysis/explain/repack.ts";
import { formatDollars, formatSaving } from "../analysis/money.ts";
import { few, tallied } from "../analysis/summaries.ts";
import { own } from "../schemas/values/scalars.ts";
import { counted } from "../schemas/values/text.ts";
import { headings, section, styled, table, type Line } from "./terminal.ts";

const MOVES_LISTED = 20;

const STATUS_WORDS = {
  proposed: "Kerf would start it now",
  advice: "only advised",
  running: "under way",
  done: "done",
  abandoned: "given up",
};

const LOSSES = {
  SavesLess: "It saves no more",
  EvictsMore: "It evicts more pods",
  NeedsMoreRoom: "It needs more room",
  PodsDoNotFit: "Some pod would not fit",
  Price: "It is no cheaper",
  MinSaving: "It saves less than kerf.dev/min-saving",
};

function outline(plan: PlanAccount): Line[] {
  const { remove, launch, moves, predictedSavingPerHour, realisedSavingPerHour, endedBecause } = plan;
  const types = tallied(launch.map(({ instanceType }) => instanceType)) || "nothing";
  const rows = [
    ["Removes", `${counted(remove.length, "node")} of NodePool ${plan.nodePool}: ${few(remove)}`],
    ["Launches", types],
    ["Moves", counted(moves.length, "pod")],
    ["Predicted", formatSaving(predictedSavingPerHour)],
    ...(realisedSavingPerHour === undefined ? [] : [["Realised", formatSaving(realisedSavingPerHour)]]),
    ...(endedBecause ? [["Given up", endedBecause]] : []),
  ];
  return table(rows, "  ");
}

/** For anything but the command itself, only its own pods. */
function landingLines({ kind, name, machine }: Explanation, plan: PlanAccount): Line[] {
  const names = [name, machine?.node, machine?.nodeClaim];
  const moves = plan.moves.filter(
    (move) => kind === "Command" || Object.values(move).some((each) => names.includes(each)),
  );
  if (moves.length === 0) return [];
  const types = new Map(plan.launch.map(({ nodeClaim, instanceType }) => [nodeClaim, ` (new ${instanceType})`]));
  const rows = moves.slice(0, MOVES_LISTED).map(({ pod, from, to }) => [pod, from, to + (types.get(to) ?? "")]);
  const hidden = moves.length - rows.length;
  return [
    ...table([headings("POD", "FROM", "TO"), ...rows], "  "),
    ...(hidden > 0 ? [styled("dim", `  And ${hidden} more (-o json has all).`)] : []),
  ];
}

function alternativeLines({ alternatives }: PlanAccount): Line[] {
  if (alternatives.length === 0) return [];
  const rows = alternatives.map(({ nodes, launches, evictions, savingPerHour, lost }) => [
    ...[nodes, launches, evictions].map(String),
    formatDollars(savingPerHour),
    own(LOSSES, lost) ?? lost,
  ]);
  return table([headings("REMOVES", "LAUNCHES", "EVICTS", "SAVES AN HOUR", "WHY IT LOST"), ...rows], "  ");
}

export function evidenceLines(explanation: Explanation): Line[] {
  const { plan } = explanation;
  if (!plan) return [];
  const title = plan.commandId ? `Plan ${plan.commandId}` : "Its plan";
  return [
    ...section(`${title}: ${STATUS_WORDS[plan.status]}`, outline(plan)),
    ...section("Where the plan expects pods to land", landingLines(explanation, plan)),
    ...section("Alternatives that lost", alternativeLines(plan)),
  ];
}
