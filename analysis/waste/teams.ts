/** The bill and the waste, shared out among teams. */
import { clusterBill, paidFor } from "../../projections/bill/index.ts";
import { isBilled } from "../../projections/machines.ts";
import { memo } from "../../schemas/memo.ts";
import { isFinished } from "../../schemas/objects/pod.ts";
import { isHolding } from "../../schemas/waste-terms.ts";
import type { CostGroup, Waste } from "../../schemas/waste.ts";
import { apportionDollars, sum } from "./amounts.ts";
import type { Findings } from "./findings.ts";
import { teamOf, type Grouping, type Member } from "./grouping.ts";
import { holdersIn } from "./holders.ts";
import { lastHoldsOf } from "./holds.ts";
import { priceSharesOf } from "./price-shares.ts";
import { titleOf } from "./wording.ts";

interface Account extends Pick<CostGroup, "name" | "kind" | "pods"> {
  costMicros: number;
  /** By the title of the blocker. */
  wasteMicros: Map<string, number>;
}

const open = (kind: Account["kind"], name: string): Account => ({
  name,
  kind,
  pods: 0,
  costMicros: 0,
  wasteMicros: new Map(),
});

function booksOf({ context: { state } }: Findings, by: Grouping) {
  const teams = new Map<string, Account>();
  const others = {
    unlabelled: open("unlabelled", "(unlabelled)"),
    idle: open("idle", "(idle)"),
    settings: open("settings", "(cluster settings)"),
    commitment: open("commitment", "(unused commitment)"),
    reservations: open("reservations", "(idle reservations)"),
  };
  function accountOf(member: Member): Account {
    const team = teamOf(state, by, member);
    if (team === undefined) return others.unlabelled;
    // Kubernetes allows no bracket in a name or a label, but a file that was written by hand may have one.
    return memo(teams, team, () => open("team", /^["(]/.test(team) ? JSON.stringify(team) : team));
  }
  return { teams, others, accountOf };
}
type Books = ReturnType<typeof booksOf>;

/** A buffer's chunks count as its pods, and pay for the rest of a node that only they keep. */
function enterCosts({ context }: Findings, { others, accountOf }: Books): void {
  const { state, ledger } = context;
  for (const machine of context.machines.filter(isBilled)) {
    const { name } = machine.subject;
    const [pods, chunks] = [machine.pods.filter((pod) => !isFinished(pod)), ledger.buffers.chunks.get(name) ?? []];
    const tenants = [...pods, ...chunks];
    const [micros, shares] = [paidFor(state, machine), priceSharesOf(state, machine, tenants)];
    tenants.forEach((tenant, at) => (accountOf(tenant).costMicros += micros * (shares[at] ?? 0)));
    for (const pod of pods) accountOf(pod).pods++;
    const keepers = ledger.buffers.spare.has(name) && chunks.length > 0 ? chunks.map(accountOf) : [others.idle];
    for (const keeper of keepers) keeper.costMicros += (micros * Math.max(1 - sum(shares), 0)) / keepers.length;
  }
  const { unusedMicros, idleReservedMicros } = clusterBill(state);
  others.commitment.costMicros = unusedMicros;
  others.reservations.costMicros = idleReservedMicros;
}

/** A node that several hold is freed only if all let go, so they answer for it in equal parts. */
function enterWaste({ context, repacked }: Findings, { others, accountOf }: Books): void {
  const holdersOf = holdersIn(context.state);
  for (const [suspect, micros] of repacked.savedMicros) {
    const titles = new Map<Account, Set<string>>();
    for (const hold of micros > 0 ? lastHoldsOf(suspect) : []) {
      const holders = holdersOf(suspect.machine, hold).map(accountOf);
      const nobody = isHolding(hold.culprit.kind) ? others.settings : others.idle;
      for (const account of holders.length > 0 ? holders : [nobody])
        memo(titles, account, () => new Set()).add(titleOf(hold.culprit));
    }
    for (const [{ wasteMicros }, own] of titles)
      for (const title of own) wasteMicros.set(title, (wasteMicros.get(title) ?? 0) + micros / titles.size / own.size);
  }
}

/** Teams, dearest first, and then the rows that are no team. To the cent, they add up to the totals. */
export function groupsOf(findings: Findings, by: Grouping, totals: Pick<Waste, "cost" | "waste">): CostGroup[] {
  const books = booksOf(findings, by);
  enterCosts(findings, books);
  enterWaste(findings, books);
  const isInUse = ({ kind, pods, costMicros, wasteMicros }: Account) =>
    kind === "idle" || pods + costMicros + wasteMicros.size > 0;
  const accounts = [
    ...[...books.teams.values()].sort((a, b) => b.costMicros - a.costMicros || a.name.localeCompare(b.name, "en")),
    ...Object.values(books.others).filter(isInUse),
  ];
  const costs = apportionDollars(
    totals.cost.perMonth,
    accounts.map(({ costMicros }) => costMicros),
  );
  const wastes = apportionDollars(
    totals.waste.perMonth,
    accounts.map(({ wasteMicros }) => sum([...wasteMicros.values()])),
  );
  return accounts.map(({ name, kind, pods, wasteMicros }, at) => {
    const [costPerMonth = 0, wastePerMonth = 0] = [costs[at], wastes[at]];
    const parts = apportionDollars(wastePerMonth, [...wasteMicros.values()]);
    const causes = Array.from(wasteMicros.keys(), (title, at) => ({ title, perMonth: parts[at] ?? 0 }));
    return { name, kind, pods, costPerMonth, wastePerMonth, causes: causes.sort((a, b) => b.perMonth - a.perMonth) };
  });
}

/** What a reader should know of these groups. */
export function notesOnGroups({ context: { state } }: Findings, { label }: Grouping, groups: readonly CostGroup[]) {
  if (label === undefined) return [];
  const has = (kind: CostGroup["kind"]) => groups.some((group) => group.kind === kind);
  return [
    !has("team") && `No pod on a node has the label ${label}, nor has its namespace.`,
    has("unlabelled") &&
      state.namespaces.size === 0 &&
      "The source has no Namespaces, so a pod without the label could not take its namespace's.",
  ].filter((note) => typeof note === "string");
}
