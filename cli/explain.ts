import { explain as explainName, type Explanation } from "../analysis/explain/index.ts";
import { formatRate } from "../analysis/money.ts";
import { withMoment } from "../analysis/source.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, formatTimeNear, SECOND } from "../schemas/values/time.ts";
import { evidenceLines } from "./explain-plan.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { headings, section, styled, table, verdictSpan, type Line, type Terminal } from "./terminal.ts";

const MOVES_LISTED = 20;
const LATEST_MOVES = 6;
const STEPS_LISTED = 40;

const timeIn = ({ at }: Explanation, time: string): string => formatTimeNear(Date.parse(time), Date.parse(at));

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

function costLines({ machine, gone, verdict, plan }: Explanation): Line[] {
  if (machine?.pricePerHour === undefined) return [];
  const lead = gone ? "It cost" : verdict !== "remove" ? "Meanwhile it costs" : plan ? "It costs" : "Removing it saves";
  return [`${lead} ${formatRate(machine.pricePerHour)}${machine.priceEstimated ? ", by an estimated price" : ""}.`];
}

function moveLines(explanation: Explanation): Line[] {
  const { clockMoves, clockMovesByOwner } = explanation;
  const isLong = clockMoves.length > MOVES_LISTED;
  const moves = (isLong ? clockMoves.slice(-LATEST_MOVES) : clockMoves).map(({ at, change, pod, owner, seq }) => [
    timeIn(explanation, at),
    change,
    pod,
    owner,
    seq === undefined ? "" : styled("dim", `record ${seq}`),
  ]);
  if (!isLong) return table(moves, "  ");
  const owners = clockMovesByOwner.map(({ owner, pods, first, last, everySeconds }) => [
    owner,
    `${pods}`,
    timeIn(explanation, first),
    timeIn(explanation, last),
    everySeconds === undefined ? "" : formatDuration(everySeconds * SECOND),
  ]);
  return [
    ...table([headings("OWNER", "PODS", "FIRST", "LAST", "EVERY"), ...owners], "  "),
    styled("dim", `  The latest of ${counted(clockMoves.length, "move")} (-o json has all):`),
    ...table(moves, "  "),
  ];
}

function historyLines(explanation: Explanation): Line[] {
  const { history } = explanation;
  if (history.length === 0) return [];
  const rows = history
    .slice(-STEPS_LISTED)
    .map(({ seq, at, summary, commandId, outcome }) => [
      `${seq}`,
      timeIn(explanation, at),
      `${summary}${commandId ? ` [${commandId}]` : ""}${outcome ? ` -> ${outcome.summary} (record ${outcome.seq})` : ""}`,
    ]);
  const hidden = history.length - rows.length;
  return [
    ...(hidden > 0 ? [styled("dim", `  After ${counted(hidden, "earlier step")} (-o json has all):`)] : []),
    ...table([headings("RECORD", "TIME", "WHAT"), ...rows], "  "),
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

function explanationLines(explanation: Explanation): Line[] {
  const { message, notes, remedies, launches, nodePools } = explanation;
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
    ...section(
      "What would change that",
      remedies.map((remedy) => `  - ${remedy}`),
    ),
    ...evidenceLines(explanation),
    ...section(
      "Why this type",
      launches.flatMap(({ why }, at) => [...(at > 0 ? [""] : []), ...why.map((line) => `  ${line}`)]),
    ),
    ...section("Pods that moved its clock", moveLines(explanation)),
    ...section("History", historyLines(explanation)),
    ...basisLines(explanation),
  ];
}

export async function explain(terminal: Terminal, name: string, sources: string[], flags: ReadFlags): Promise<void> {
  const result = await withMoment(sources, await sourceOptions(terminal, flags), (moment) => explainName(moment, name));
  await (flags.output === "json" ? terminal.json(result) : terminal.print(explanationLines(result)));
}
