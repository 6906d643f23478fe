import { explain as explainName, type Explanation } from "../analysis/explain/index.ts";
import { formatDollars, formatRate } from "../analysis/money.ts";
import { withMoment } from "../analysis/source.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";
import { poolLines, workloadLines, workloadPastLines } from "./explain-accounts.ts";
import { evidenceLines } from "./explain-plan.ts";
import { causeLines, historyLines, karpenterLines, timeIn } from "./explain-steps.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { headings, section, styled, table, verdictSpan, type Line, type Terminal } from "./terminal.ts";

const MOVES_LISTED = 12;
const OWNERS_LISTED = 8;
/** Text shows only the latest steps, so it need not wait for a search through weeks. */
const RECENT_RECORDS = 100_000;
const LATEST_MOVES = 6;

function titleLines({ kind, name, at, machine, verdict, reason = "", gone }: Explanation): Line[] {
  const title = styled("bold", `${kind} ${name} at ${at}`);
  const state = gone ? [": gone"] : verdict ? [": ", verdictSpan(verdict), ` (${reason})`] : [];
  if (!machine) return [[title, ...state]];
  const { instanceType, capacityType, zone, nodePool, nodeClaim, instanceId } = machine;
  const facts = [
    instanceType,
    capacityType,
    zone,
    nodePool && `NodePool ${nodePool}`,
    nodeClaim && `NodeClaim ${nodeClaim}`,
    instanceId,
  ];
  return [[title, ...state], styled("dim", facts.filter(Boolean).join(", "))];
}

function estimateLines({ pricesEstimated, machine, launches, plan, message, pod, pool }: Explanation): Line[] {
  const showsPrices = launches.length > 0 || (plan ?? pod?.costPerHour ?? pool) !== undefined || message.includes("$");
  return pricesEstimated && showsPrices && !machine?.priceEstimated
    ? [styled("dim", "Some prices are estimates.")]
    : [];
}

function costLines({ machine, gone, verdict, plan }: Explanation): Line[] {
  if (machine?.pricePerHour === undefined) return [];
  const { pricePerHour, paidPerHour = pricePerHour, marginalPerHour = pricePerHour } = machine;
  if (!gone && (paidPerHour !== pricePerHour || marginalPerHour !== pricePerHour))
    return [
      `Its list price is ${formatDollars(pricePerHour)} an hour, and its part of the bill ${formatDollars(paidPerHour)}. Removing it alone saves ${formatRate(marginalPerHour)}.`,
    ];
  const lead = gone ? "It cost" : verdict !== "remove" ? "Meanwhile it costs" : plan ? "It costs" : "Removing it saves";
  return [`${lead} ${formatRate(machine.pricePerHour)}${machine.priceEstimated ? ", by an estimated price" : ""}.`];
}

function moveLines(explanation: Explanation, all: boolean): Line[] {
  const { clockMoves, clockMovesByOwner } = explanation;
  const isLong = !all && clockMoves.length > MOVES_LISTED;
  const moves = (isLong ? clockMoves.slice(-LATEST_MOVES) : clockMoves).map(({ at, change, pod, owner, seq }) => [
    timeIn(explanation, at),
    change,
    pod,
    owner,
    seq === undefined ? "" : styled("dim", `record ${seq}`),
  ]);
  if (!isLong) return table(moves, "  ");
  const owners = clockMovesByOwner
    .slice(-OWNERS_LISTED)
    .map(({ owner, pods, first, last, everySeconds }) => [
      owner,
      `${pods}`,
      timeIn(explanation, first),
      timeIn(explanation, last),
      everySeconds === undefined ? "" : formatDuration(everySeconds * SECOND),
    ]);
  return [
    ...table([headings("OWNER", "PODS", "FIRST", "LAST", "EVERY"), ...owners], "  "),
    styled(
      "dim",
      `  The latest of ${counted(clockMoves.length, "move")} by ${counted(clockMovesByOwner.length, "owner")} (--all lists them):`,
    ),
    ...table(moves, "  "),
  ];
}

function basisLines(explanation: Explanation): Line[] {
  const { basis, recorded, verdict } = explanation;
  if (!verdict) return [];
  const where = recorded && `record ${recorded.seq}, at ${timeIn(explanation, recorded.at)}`;
  if (basis === "recorded") return ["", styled("dim", `This verdict was recorded${where ? ` in ${where}` : ""}.`)];
  const earlier = recorded
    ? ` The last one recorded (${where ?? ""}) was ${recorded.verdict}: ${recorded.message}`
    : "";
  return ["", styled("dim", `This verdict was recomputed just now.${earlier}`)];
}

function explanationLines(explanation: Explanation, all: boolean): Line[] {
  const { message, notes, remedies, launches, nodePools, influences, unread } = explanation;
  return [
    ...titleLines(explanation),
    "",
    nodePools.length > 0 ? "It fits no node, and no NodePool can launch one for it:" : message,
    ...table(
      nodePools.map(({ name, message: why }) => [name, why]),
      "  ",
    ),
    ...notes,
    ...costLines(explanation),
    ...estimateLines(explanation),
    ...workloadLines(explanation, all),
    ...section(
      "What would change that",
      remedies.map((remedy) => `  - ${remedy}`),
    ),
    ...section(
      "What else bears on it",
      influences.map((each) => `  - ${each.message}`),
    ),
    ...workloadPastLines(explanation, all),
    ...poolLines(explanation, all),
    ...section("Karpenter beside Kerf", karpenterLines(explanation, all)),
    ...section("Chain of causes", causeLines(explanation, all)),
    ...evidenceLines(explanation),
    ...section(
      "Why this type",
      launches.flatMap(({ why }, at) => [...(at > 0 ? [""] : []), ...why.map((line) => `  ${line}`)]),
    ),
    ...section("Pods that moved its clock", moveLines(explanation, all)),
    ...section("History", historyLines(explanation, all)),
    ...(unread
      ? ["", styled("dim", `Records ${unread.fromSeq} to ${unread.toSeq} were not searched; --all reads them too.`)]
      : []),
    ...basisLines(explanation),
  ];
}

export async function explain(
  terminal: Terminal,
  name: string,
  sources: string[],
  flags: ReadFlags & { all?: boolean; namespace?: string },
): Promise<void> {
  const recentRecords = flags.all || flags.output === "json" ? undefined : RECENT_RECORDS;
  const result = await withMoment(sources, await sourceOptions(terminal, flags), (moment) =>
    explainName(moment, name, { recentRecords, namespace: flags.namespace }),
  );
  await (flags.output === "json"
    ? terminal.json(result)
    : terminal.print(explanationLines(result, flags.all ?? false)));
}
