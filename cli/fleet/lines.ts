import { formatDollars, formatRate } from "../../analysis/money.ts";
import { few } from "../../analysis/summaries.ts";
import { hasCost, hasFigures, rollBackWords, UNDERUSE } from "../../schemas/fleet/standing.ts";
import type {
  ClusterStatus,
  FleetStatus,
  FreezeStatus,
  PolicyStatus,
  RolloutStatus,
} from "../../schemas/fleet/status.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration, formatTime, wholeSeconds } from "../../schemas/values/time.ts";
import { sparkline } from "../charts.ts";
import { headings, section, styled, table, wrapped, type Line, type Span } from "../terminal.ts";
import { commitmentLines } from "./commitment-lines.ts";

const TREND_POINTS = 10;
const PERMITS_LISTED = 10;

export const toSecond = (time: string): string => formatTime(wholeSeconds(Date.parse(time)));
const percent = (share: number): string => `${Math.round(100 * share)}%`;
const cents = (dollars: number): string => `$${dollars.toFixed(2)}`;
const notable = (count: number, style: "red" | "yellow"): Span => (count > 0 ? styled(style, `${count}`) : "0");
const whom = (selector: string): string => selector || "all clusters";

function stateOf({ freshness, frozen, heardAt, mode }: ClusterStatus, at: string): Span {
  if (freshness === "unreadable") return styled("red", freshness);
  if (freshness === "recorded") return styled("dim", freshness);
  if (freshness === "silent")
    return styled("red", heardAt ? `silent for ${formatDuration(Date.parse(at) - Date.parse(heardAt))}` : freshness);
  return frozen ? styled("cyan", "frozen") : styled("green", mode === "observe" ? "observing" : "managing");
}

function figuresOf(row: ClusterStatus | FleetStatus["totals"], isOld: boolean): Span[] {
  const { nodes, costPerHour, wastePerHour, utilization, pendingPods, sickNodes, disruptions, blockedNodes } = row;
  const money = [costPerHour, wastePerHour].map((dollars) => (hasCost(row) ? cents(dollars) : "-"));
  const sizes = [nodes, ...money, percent(utilization.cpu), percent(utilization.memory)];
  if (isOld)
    return [...sizes, pendingPods, sickNodes, disruptions, blockedNodes].map((figure) => styled("dim", `${figure}?`));
  return [
    ...sizes.map(String),
    ...[notable(pendingPods, "yellow"), notable(sickNodes, "red")],
    ...[notable(disruptions, "yellow"), notable(blockedNodes, "yellow")],
  ];
}

/** Its name, unless another has that too. */
const titleOf = ({ id, name }: ClusterStatus, all: readonly ClusterStatus[]): string =>
  all.some((other) => other.name === name && other.id !== id) ? id : name;

function costLine({ clusters, totals }: FleetStatus): Line {
  const unpriced = clusters.filter(({ unpricedNodes }) => unpricedNodes > 0).map((each) => titleOf(each, clusters));
  return [
    hasCost(totals)
      ? `Cost: ${formatRate(totals.costPerHour)}, of which ${formatDollars(totals.wastePerHour)} an hour is underuse.`
      : "Cost: unknown.",
    clusters.some(({ pricesEstimated }) => pricesEstimated) && "Some prices are estimates.",
    unpriced.length > 0 && `No price is known for ${counted(totals.unpricedNodes, "node")} in ${few(unpriced)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function clusterLines(status: FleetStatus): Line[] {
  const { clusters, totals, at } = status;
  const rows = clusters.map((cluster) => {
    const { costTrend, labels, freshness } = cluster;
    const step = Math.ceil(costTrend.length / TREND_POINTS);
    return [
      titleOf(cluster, clusters),
      stateOf(cluster, at),
      ...figuresOf(cluster, freshness === "silent").map((figure) => (hasFigures(cluster) ? figure : "-")),
      costTrend.length > 1 && hasCost(cluster)
        ? sparkline(costTrend.filter((_, index) => (costTrend.length - 1 - index) % step === 0))
        : "",
      styled(
        "dim",
        Object.entries(labels)
          .map((pair) => pair.join("="))
          .join(),
      ),
    ];
  });
  const figures = ["NODES", "COST/H", "UNDERUSE/H", "CPU", "MEMORY", "PENDING", "SICK", "DISRUPTING", "BLOCKED"];
  const isAnySilent = clusters.some(({ freshness }) => freshness === "silent");
  const total = clusters.length > 1 ? [[styled("bold", "total"), "", ...figuresOf(totals, isAnySilent)]] : [];
  return [
    ...table(
      [headings("CLUSTER", "STATE", ...figures, "TREND", "LABELS"), ...rows, ...total],
      "",
      figures.map((_, index) => index + 2),
    ),
    "",
    costLine(status),
    styled("dim", `${UNDERUSE}: see kerf waste.`),
    ...(isAnySilent ? [styled("dim", "A figure with ? rests on the last that was heard from a silent cluster.")] : []),
  ];
}

export function policyLines({ limits, by, at }: PolicyStatus): Line[] {
  const use = (limit: PolicyStatus["limits"][number]["nodes"]) =>
    limit
      ? `${limit.inUse} of ${limit.allowed}${limit.limit === `${limit.allowed}` ? "" : ` (${limit.limit})`}`
      : "any";
  const rows = limits.map(({ name, selector, nodes, clusters, selected, pending }) => [
    name,
    `${whom(selector)} (${selected})`,
    use(nodes),
    use(clusters),
    styled("yellow", pending.length > 0 ? `not yet acknowledged by ${few(pending)}` : ""),
  ]);
  return [
    ...(rows.length > 0
      ? table([headings("LIMIT", "SELECTS", "NODES", "CLUSTERS"), ...rows], "  ")
      : ["  It has no limits."]),
    styled("dim", `  Applied by ${by} at ${toSecond(at)}.`),
  ];
}

/** In the freeze's own zone, which is the one that its author thought in. */
function local(time: string, timeZone: string): string {
  return new Date(time).toLocaleString("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
}

export function freezeLines({ id, state, reason, selector, from, until, timezone, by, ...acks }: FreezeStatus): Line[] {
  const { acknowledged, pending } = acks;
  const end = until ? local(until, timezone) : "it is thawed";
  const counts = `    Acknowledged by ${acknowledged.length} of ${counted(acknowledged.length + pending.length, "cluster")}`;
  return [
    ["  ", styled("bold", id), "  ", styled(state === "active" ? "cyan" : "dim", state), `  ${reason}`],
    `    For ${whom(selector)}, from ${local(from, timezone)} until ${end} (${timezone}). Set by ${by}.`,
    pending.length > 0 ? styled("yellow", `${counts}; not yet by ${few(pending, 10)}.`) : `${counts}.`,
  ];
}

const ROLLOUT_STYLES = { running: "yellow", halted: "red", completed: "green", rolledBack: "red" } as const;

const rolloutHeading = (rollout: RolloutStatus): Line[] => [
  [
    "  ",
    styled("bold", rollout.name),
    "  ",
    styled(ROLLOUT_STYLES[rollout.state], rollBackWords(rollout) ?? rollout.state),
    `  ${rollout.image}`,
  ],
  ...wrapped("    ", rollout.message),
];

export function rolloutLines(rollout: RolloutStatus): Line[] {
  const rows = rollout.waves.map((wave) => {
    const { name, selector, soak, state, soakEndsAt, clusters } = wave;
    const members = clusters.map(({ cluster, nodes, updated, toReplace, failed }) => {
      const progress = [
        nodes !== undefined && `${updated ?? 0}/${nodes} nodes`,
        toReplace && `${toReplace} to replace`,
        failed > 0 && `${failed} failed`,
      ];
      return progress.some(Boolean) ? `${cluster} (${progress.filter(Boolean).join(", ")})` : cluster;
    });
    const stage = soakEndsAt ? `${state} until ${toSecond(soakEndsAt)}` : (rollBackWords(rollout, wave) ?? state);
    return [name, selector || "the rest", soak, stage, few(members, 6) || "none"];
  });
  return [
    ...rolloutHeading(rollout),
    ...table([headings("WAVE", "SELECTS", "SOAK", "STATE", "CLUSTERS"), ...rows], "    "),
    ...rollout.failures.map(({ cluster, node, instanceId, cause }) =>
      styled("red", `    Failed in ${cluster}: ${node ?? instanceId} (${cause})`),
    ),
    styled("dim", `    Started by ${rollout.by} at ${toSecond(rollout.startedAt)}.`),
  ];
}

function permitLines({ permits }: FleetStatus): Line[] {
  if (permits.length === 0) return [];
  const rows = permits
    .slice(0, PERMITS_LISTED)
    .map(({ id, cluster, state, grantedAt, node }) => [id, cluster, state, toSecond(grantedAt), node ?? ""]);
  const more = permits.length > rows.length ? [`  and ${permits.length - rows.length} more, which -o json lists`] : [];
  return [...table([headings("PERMIT", "CLUSTER", "STATE", "GRANTED", "NODE"), ...rows], "  "), ...more];
}

export function statusLines(status: FleetStatus, selector: string | undefined): Line[] {
  const { clusters, policy, freezes, rollouts } = status;
  const problems = [
    ...status.problems.flatMap(({ message }) => wrapped(styled("red", "  hub: "), message)),
    ...clusters.flatMap((cluster) =>
      cluster.problems.flatMap(({ message }) => wrapped(styled("red", `  ${titleOf(cluster, clusters)}: `), message)),
    ),
  ];
  const none = selector
    ? `No cluster matches ${selector}.`
    : "The hub has found no cluster yet. One appears once kerf run writes its log where the hub reads.";
  const isStarting = status.problems.some(({ kind }) => kind === "Starting");
  return [
    ...(clusters.length > 0 ? clusterLines(status) : [isStarting ? "No cluster to show yet." : none]),
    ...section("Problems", problems),
    ...section("Freezes", freezes.flatMap(freezeLines)),
    ...section("Policy", policy ? policyLines(policy) : []),
    ...section("Commitments", policy?.commitments.flatMap(commitmentLines) ?? []),
    ...section("Permits", permitLines(status)),
    ...section("Rollouts", rollouts.flatMap(rolloutHeading)),
  ];
}
