/** The sections of `explain` for a workload and for a pool. */
import type { Explanation } from "../analysis/explain/index.ts";
import { formatDollars, formatRate } from "../analysis/money.ts";
import { few } from "../analysis/summaries.ts";
import type { AccountedNode, Episode, HeldNodes, PoolLaunch, WorkloadAccount } from "../schemas/accounts.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, SECOND } from "../schemas/values/time.ts";
import { timeIn } from "./explain-steps.ts";
import { headings, section, styled, table, wrapped, type Line } from "./terminal.ts";

const ROWS_LISTED = 12;
const PODS_OF_EPISODE = 3;

const hourly = (dollars: number | undefined): string => (dollars === undefined ? "-" : formatDollars(dollars));

/** Up to `most` rows, from the start or if negative from the end, and a line that counts the others. */
function shortened<T>(rows: readonly T[], most: number, all: boolean, noun: string, indent = "  ") {
  const shown = all ? rows : most < 0 ? rows.slice(most) : rows.slice(0, most);
  const hidden = rows.length - shown.length;
  const more = `${indent}${counted(hidden, `${most < 0 ? "earlier" : "more"} ${noun}`)} left out; --all lists them.`;
  return [shown, hidden > 0 ? [styled("dim", more)] : []] as const;
}

function nodeLines(nodes: readonly AccountedNode[], all: boolean): Line[] {
  if (nodes.length === 0) return [];
  const [shown, more] = shortened(nodes, ROWS_LISTED, all, "node");
  const rows = shown.map(
    ({ name, instanceType = "", capacityType = "", zone = "", pods, costPerHour, verdict, reason }) => [
      ...[name, instanceType, capacityType, zone, `${pods}`, hourly(costPerHour)],
      verdict ? `${verdict} (${reason ?? ""})` : "",
    ],
  );
  const head = headings("NODE", "TYPE", "BOUGHT", "ZONE", "PODS", "AN HOUR", "VERDICT");
  return [...table([head, ...rows], "  ", [4, 5]), ...more];
}

function podLines({ pods }: WorkloadAccount, all: boolean): Line[] {
  if (pods.length === 0) return [];
  const [shown, more] = shortened(pods, ROWS_LISTED, all, "pod");
  const rows = shown.map(({ name, status, costPerHour, node, message }) => [
    name,
    status,
    hourly(costPerHour),
    node ?? message ?? "",
  ]);
  return [...table([headings("POD", "STATUS", "AN HOUR", "NODE"), ...rows], "  ", [2]), ...more];
}

const holdLines = ({ by, nodes, nodesPerHour, message }: HeldNodes, all: boolean): Line[] => [
  ...wrapped(
    "  ",
    `${by} holds ${counted(nodes.length, "node")}, at ${formatRate(nodesPerHour)}: ${few(nodes, all ? Infinity : 3)}.`,
  ),
  ...wrapped("    ", message),
];

function fateOf({ kind }: Episode, { from, successor, to, seconds, ongoing }: Episode["pods"][number]): string {
  const took = seconds === undefined ? undefined : formatDuration(seconds * SECOND);
  if (kind === "wait")
    return `waited ${took ?? ""}${ongoing ? " so far" : to === undefined ? ", and was deleted" : `, then ${to}`}`;
  const gap = took === undefined ? "" : seconds === 0 ? ", with no gap" : `, ready after ${took}`;
  const landing = to === undefined ? "; its successor got no node" : ` to ${to}${gap}`;
  return `${from === undefined ? "" : `from ${from}`}${successor === undefined ? "" : landing}`;
}

function episodeLines(
  explanation: Explanation,
  episodes: readonly Episode[],
  all: boolean,
  podsListed: number,
): Line[] {
  const [shown, earlier] = shortened(episodes, -ROWS_LISTED, all, "time");
  const lines = shown.flatMap((episode) => {
    const { at, seq, reason, message, commandId, podCount } = episode;
    const source = commandId === undefined ? seq && ` (record ${seq})` : ` (${reason ?? ""}, decision ${commandId})`;
    const [pods, more] = shortened(episode.pods, podsListed, all, "pod", "      ");
    return [
      ...wrapped(`  ${timeIn(explanation, at)}  `, `${counted(podCount, "pod")}: ${message}${source ?? ""}`),
      ...table(
        pods.map((pod) => [pod.name, fateOf(episode, pod)]),
        "      ",
      ),
      ...(podsListed > 0 ? more : []),
    ];
  });
  return [...earlier, ...lines];
}

export function workloadLines(explanation: Explanation, all: boolean): Line[] {
  const { workload } = explanation;
  if (!workload) return [];
  return [
    ...section("Pods", podLines(workload, all)),
    ...section("Its nodes, and its share of each", nodeLines(workload.nodes, all)),
    ...section(
      "Nodes that it holds",
      workload.holds.flatMap((hold) => holdLines(hold, all)),
    ),
  ];
}

export function workloadPastLines(explanation: Explanation, all: boolean): Line[] {
  const { moves = [], waits = [], endings = [] } = explanation.workload ?? {};
  return [
    ...section("Moves", episodeLines(explanation, moves, all, PODS_OF_EPISODE)),
    ...section("Waits", episodeLines(explanation, waits, all, PODS_OF_EPISODE)),
    ...section("Ended, and not moved", episodeLines(explanation, endings, all, 0)),
  ];
}

function launchLines(explanation: Explanation, launches: readonly PoolLaunch[], all: boolean): Line[] {
  if (launches.length === 0) return [];
  const [shown, earlier] = shortened(launches, -ROWS_LISTED, all, "node");
  const rows = shown.map(({ at, nodeClaim, instanceType = "", capacityType = "", pricePerHour, status, ...launch }) => [
    ...[timeIn(explanation, at), nodeClaim, instanceType, capacityType, hourly(pricePerHour), status],
    `${launch.why}${launch.boughtAhead ? ", bought ahead" : ""}${launch.commandId ? ` [${launch.commandId}]` : ""}`,
  ]);
  const head = headings("TIME", "NODECLAIM", "TYPE", "BOUGHT", "AN HOUR", "NOW", "WHY");
  return [...earlier, ...table([head, ...rows], "  ", [4])];
}

export function poolLines(explanation: Explanation, all: boolean): Line[] {
  const { nodes = [], launches = [] } = explanation.pool ?? {};
  return [...section("Nodes", nodeLines(nodes, all)), ...section("Launches", launchLines(explanation, launches, all))];
}
