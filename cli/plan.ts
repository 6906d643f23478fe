import { formatDollars, HOURS_A_MONTH } from "../analysis/money.ts";
import { planOf, type Plan } from "../analysis/plan.ts";
import { withMoment } from "../analysis/source.ts";
import { few } from "../analysis/summaries.ts";
import { counted } from "../schemas/values/text.ts";
import { formatTimeNear } from "../schemas/values/time.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { headings, section, styled, table, verdictSpan, type Line, type Terminal } from "./terminal.ts";

const dollars = (amount: number | undefined): string => (amount === undefined ? "unknown" : formatDollars(amount));

function costLines({ costPerHour: { before, after }, pricesEstimated, nodes }: Plan): Line[] {
  const monthly = before === undefined || after === undefined ? 0 : Math.round((after - before) * HOURS_A_MONTH);
  const change = monthly === 0 ? "" : ` ($${Math.abs(monthly)} a month ${monthly < 0 ? "less" : "more"})`;
  const lines: Line[] = [`Cost an hour: ${dollars(before)} now, ${dollars(after)} after${change}.`];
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

function commandLines({ commands }: Plan): Line[] {
  if (commands.length === 0) return ["  Nothing."];
  const rows = commands.flatMap(({ reason, remove, removeNodeClaims, removeInstances, launch, evictions }) => {
    const names =
      [remove, removeNodeClaims, removeInstances].find(({ length }) => length === removeInstances.length) ?? [];
    const removal = [styled("red", "remove"), names.join(", "), reason, counted(evictions, "eviction")];
    return [
      ...(names.length > 0 ? [removal] : []),
      ...launch.map((node) => [
        styled("green", "launch"),
        node.nodeClaim,
        reason,
        `${node.instanceType}, ${node.capacityType} in ${node.zone}, ${dollars(node.pricePerHour)} an hour, for ${counted(node.pods.length, "pod")}`,
      ]),
    ];
  });
  return table(rows, "  ");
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
function reasonLines(subjects: Plan["pendingPods"]): Line[] {
  const groups = new Map<string, { reason: string; names: string[] }>();
  for (const { name, reason, message } of subjects) {
    const group = groups.get(message) ?? { reason, names: [] };
    groups.set(message, group);
    group.names.push(name);
  }
  return table(
    Array.from(groups, ([message, { reason, names }]) => [few(names, 2), reason, message]),
    "  ",
  );
}

function planLines(plan: Plan): Line[] {
  const nowMs = Date.parse(plan.at);
  return [
    styled("bold", `Plan at ${plan.at}, for ${counted(plan.nodes.length, "node")}`),
    ...costLines(plan),
    ...section("Kerf would start", [...commandLines(plan), ...underWayLines(plan)]),
    ...section("Nodes", machineLines(plan.nodes, nowMs)),
    ...section("NodeClaims without a Node", machineLines(plan.claimsWithoutNode, nowMs)),
    ...section("Instances without a NodeClaim", machineLines(plan.instancesWithoutClaim, nowMs)),
    ...section("Pods that stay pending", reasonLines(plan.pendingPods)),
    ...section("NodePools", reasonLines(plan.nodePools)),
  ];
}

export async function plan(terminal: Terminal, sources: string[], flags: ReadFlags): Promise<void> {
  const result = await withMoment(sources, await sourceOptions(terminal, flags), ({ state }) => planOf(state));
  await (flags.output === "json" ? terminal.json(result) : terminal.print(planLines(result)));
}
