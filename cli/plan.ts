import { groupBy } from "../analysis/groups.ts";
import { formatDollars, formatSaving } from "../analysis/money.ts";
import { planOf, type Plan } from "../analysis/plan.ts";
import type { Replicas, TemplatePods } from "../analysis/replicas/index.ts";
import { describeRollout, type Rollout } from "../analysis/replicas/rollouts.ts";
import type { Settled } from "../analysis/settle.ts";
import { withMoment } from "../analysis/source.ts";
import { few, tallied } from "../analysis/summaries.ts";
import { counted } from "../schemas/values/text.ts";
import { formatDuration, formatTimeNear, SECOND } from "../schemas/values/time.ts";
import { HOURS_A_MONTH } from "../schemas/waste.ts";
import { billLines } from "./bill.ts";
import { sourceOptions, type PlanFlags } from "./flags.ts";
import { pendingLines } from "./pending.ts";
import { headings, section, styled, table, verdictSpan, type Line, type Terminal } from "./terminal.ts";

const dollars = (amount: number | undefined): string => (amount === undefined ? "unknown" : formatDollars(amount));

type Shown = Plan & { settled?: Settled; podsFromTemplates?: TemplatePods[]; rollouts?: Rollout[] };

function costLines({ costPerHour: { before, after, afterPlans }, pricesEstimated, nodes, settled }: Shown): Line[] {
  const beside = (amount: number | undefined, when: string) => {
    const monthly = before === undefined || amount === undefined ? 0 : Math.round((amount - before) * HOURS_A_MONTH);
    const change = monthly === 0 ? "" : ` ($${Math.abs(monthly)} a month ${monthly < 0 ? "less" : "more"})`;
    return `${dollars(amount)} ${when}${change}`;
  };
  const hasLaterWaves = !settled && afterPlans !== undefined && afterPlans !== after;
  const then = hasLaterWaves
    ? `${dollars(after)} after the first wave, ${beside(afterPlans, "after the last")}`
    : beside(after, settled?.reached ? "once settled" : "after");
  const lines: Line[] = [`Cost an hour: ${dollars(before)} now, ${then}.`];
  const unpriced = nodes
    .filter((node) => node.pricePerHour === undefined)
    .map((node) => node.instanceType ?? node.name);
  if (unpriced.length > 0) lines.push(`No price is known for ${few([...new Set(unpriced)])}.`);
  if (pricesEstimated) lines.push(styled("dim", "Some prices are estimates: --catalog and --prices give real ones."));
  return lines;
}

function underWayLines({ commands, nodes }: Plan): Line[] {
  const starting = new Set(commands.flatMap(({ remove }) => remove));
  const names = nodes
    .filter(({ name, verdict }) => verdict === "remove" && !starting.has(name))
    .map(({ name }) => name);
  return names.length > 0 ? [`  Already being removed, and left out of the cost after: ${few(names)}.`] : [];
}

type PlanCommand = Plan["commands"][number];

const launchRows = ({ launch, reason, plan }: PlanCommand) =>
  launch.map((node) => [
    styled("green", plan?.launchLater?.includes(node.nodeClaim) ? "launch later" : "launch"),
    node.nodeClaim,
    reason,
    `${node.instanceType}, ${node.capacityType} in ${node.zone}, ${dollars(node.pricePerHour)} an hour${node.marginalPerHour === undefined ? "" : ` (adds ${dollars(node.marginalPerHour)})`}${reason === "Replicas" ? "" : `, for ${counted(node.pods.length, "pod")}`}`,
  ]);

function singleRows(command: PlanCommand) {
  const { reason, remove, removeNodeClaims, removeInstances, evictions } = command;
  const names =
    [remove, removeNodeClaims, removeInstances].find(({ length }) => length === removeInstances.length) ?? [];
  const removal = [styled("red", "remove"), names.join(", "), reason, counted(evictions, "eviction")];
  return [...(names.length > 0 ? [removal] : []), ...launchRows(command)];
}

function repackLines(command: PlanCommand): Line[] {
  const { reason, remove, launch, evictions, plan } = command;
  if (!plan) return [];
  const into = launch.length > 0 ? counted(launch.length, "new one") : "the others";
  const wave = (name: string, nodes: string[], pods: number): Line[] =>
    nodes.length === 0
      ? []
      : [
          [
            "    ",
            styled("red", name.padEnd("remove".length)),
            `  ${counted(nodes.length, "node")}, ${counted(pods, "eviction")}: ${few(nodes)}`,
          ],
        ];
  return [
    `  A plan (${reason}) to repack ${counted(plan.remove.length, "node")} into ${into}. In all it ${formatSaving(plan.savingPerHour)}.`,
    ...table(
      launchRows(command).map((row) => row.toSpliced(2, 1)),
      "    ",
    ),
    ...wave("remove", remove, evictions),
    ...wave("later", plan.removeLater, plan.evictions - evictions),
  ];
}

function commandLines({ commands }: Plan): Line[] {
  if (commands.length === 0) return ["  Nothing."];
  return [...table(commands.filter(({ plan }) => !plan).flatMap(singleRows), "  "), ...commands.flatMap(repackLines)];
}

function settledLines({ settled }: Shown): Line[] {
  if (!settled) return [];
  const { reached, seconds, nodes, launches, terminations, evictions, unboundPods, pendingPods } = settled;
  const time = formatDuration(seconds * SECOND);
  const added = nodes.filter(({ launched }) => launched).length;
  const types = tallied(nodes.map(({ instanceType = "of no known type" }) => instanceType));
  return section("Simulated from here", [
    reached
      ? `  The fleet stops changing ${seconds > 0 ? `after ${time}` : "at once"}.`
      : `  After ${time} it has still not settled. The figures are as of then.`,
    `  Kerf launches ${counted(launches, "node")}, terminates ${terminations} and evicts ${counted(evictions, "pod")}.`,
    `  That leaves ${counted(nodes.length, "node")}, ${added} of them new${types && `: ${types}`}.`,
    ...(unboundPods > 0 ? [`  Still pending: ${counted(unboundPods, "pod")}.`] : []),
    ...pendingLines(pendingPods, "    "),
  ]);
}

function machineLines(machines: Plan["nodes"], nowMs: number): Line[] {
  if (machines.length === 0) return [];
  const rows = machines.map(({ name, instanceType = "", verdict, reason, until, message }) => [
    name,
    instanceType,
    verdictSpan(verdict),
    reason,
    until === undefined ? "" : formatTimeNear(Date.parse(until), nowMs),
    message,
  ]);
  return table([headings("NAME", "TYPE", "VERDICT", "REASON", "UNTIL", "WHY"), ...rows], "  ");
}

/** Replicas share a reason, and so a line. */
function reasonLines(subjects: readonly { name: string; reason: string; message: string }[]): Line[] {
  const rows = Array.from(
    groupBy(subjects, ({ message }) => message),
    ([message, group]) => {
      const names = group.map(({ name }) => name);
      return [few(names, 2), group[0].reason, message];
    },
  );
  return table(rows, "  ");
}

function templateLines({ podsFromTemplates = [], commands, pendingPods }: Shown): Line[] {
  const launchedFor = new Set(commands.flatMap(({ launch }) => launch.flatMap(({ pods }) => pods)));
  const pending = new Set(pendingPods.map(({ name }) => name));
  const rows = podsFromTemplates.map(({ workload, pods }) => {
    const among = (names: ReadonlySet<string>) => pods.filter((pod) => names.has(pod)).length;
    const [onNew, without] = [among(launchedFor), among(pending)];
    const fates = [
      [pods.length - onNew - without, "in room that is there"],
      [onNew, "on new nodes"],
      [without, "left pending"],
    ] as const;
    return [
      workload,
      counted(pods.length, "pod"),
      fates.flatMap(([count, fate]) => (count > 0 ? `${count} ${fate}` : [])).join(", "),
    ];
  });
  return table(rows, "  ");
}

function rolloutLines({ rollouts = [], settled }: Shown): Line[] {
  if (rollouts.length === 0) return [];
  const lines = rollouts.map((rollout) => `  ${rollout.workload} ${describeRollout(rollout)}.`);
  if (settled) return section("Rollouts, in the simulation and the cost once settled", lines);
  return section("Rollouts that this plan leaves out", [
    ...lines,
    "  To see the nodes and the cost that they lead to, run this command with --settle.",
  ]);
}

function planLines(plan: Shown): Line[] {
  const nowMs = Date.parse(plan.at);
  return [
    styled("bold", `Plan at ${plan.at}, for ${counted(plan.nodes.length, "node")}`),
    ...costLines(plan),
    ...billLines({ NOW: plan.bill, AFTER: plan.billAfter }),
    ...rolloutLines(plan),
    ...section("Pods made from templates", templateLines(plan)),
    ...section("Kerf would start", [...commandLines(plan), ...underWayLines(plan)]),
    ...settledLines(plan),
    ...section("Nodes", machineLines(plan.nodes, nowMs)),
    ...section("NodeClaims without a Node", machineLines(plan.claimsWithoutNode, nowMs)),
    ...section("Instances without a NodeClaim", machineLines(plan.instancesWithoutClaim, nowMs)),
    ...section("Pods that stay pending", reasonLines(plan.pendingPods)),
    ...section("CapacityBuffers", reasonLines(plan.capacityBuffers ?? [])),
    ...section("NodePools", reasonLines(plan.nodePools)),
  ];
}

export async function plan(terminal: Terminal, sources: string[], flags: PlanFlags): Promise<void> {
  const ofManifests: Pick<Shown, "podsFromTemplates" | "rollouts"> = {};
  function onReplicas({ made, rollouts }: Replicas) {
    if (made.length > 0) ofManifests.podsFromTemplates = made;
    if (rollouts.length > 0) ofManifests.rollouts = rollouts;
  }
  const options = { ...(await sourceOptions(terminal, flags)), onReplicas };
  const planned = flags.settle
    ? await (await import("./settle.ts")).settle(terminal, sources, options)
    : await withMoment(sources, options, ({ state }) => planOf(state));
  const result = { ...planned, ...ofManifests };
  await (flags.output === "json" ? terminal.json(result) : terminal.print(planLines(result)));
}
