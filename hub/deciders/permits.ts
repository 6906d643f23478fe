import { commandId } from "../../schemas/commands/index.ts";
import { isOver, type Permit, type Refusal } from "../../schemas/fleet/permit.ts";
import type { Report } from "../../schemas/fleet/report.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import type { FleetState } from "../log/state.ts";
import { freezesOn } from "./freezes.ts";
import { limitsOn, LimitUse } from "./limits.ts";
import { ownReportOf, type FleetPass } from "./pass.ts";

/** Undefined until its cluster has recorded it and said so. */
export function lastWordOn(state: FleetState, { id, cluster }: Permit): Report["permits"][number] | undefined {
  const member = state.members.get(cluster);
  return member && ownReportOf(state, member)?.permits.find((held) => held.id === id);
}

/** No permit ends by the hub's clock: one that looks unused may be in use, with the news still on its way. */
function endPermits({ state, commands }: FleetPass): Permit[] {
  return [...state.permits.values()].filter((permit) => {
    const held = lastWordOn(state, permit);
    if (!held || !isOver(held)) return true;
    commands.push({ kind: "EndPermit", permit: permit.id, used: held.state === "ended" });
    return false;
  });
}

/** The clusters that wait, the longest first. */
function queueOf(state: FleetState, open: readonly Permit[], uses: readonly LimitUse[]) {
  const unseen = open.filter((permit) => !lastWordOn(state, permit));
  return [...state.members.values()]
    .filter((member) => !member.silent && ownReportOf(state, member)?.wanted)
    .filter((member) => !freezesOn(state, member).some(({ hasBegun }) => hasBegun))
    .sort((a, b) => a.queuedSeq - b.queuedSeq)
    .map((member) => ({
      member,
      wanted: member.report.wanted - unseen.filter(({ cluster }) => cluster === member.id).length,
      uses: uses.filter(({ limit }) => limitsOn(state, member).includes(limit)),
    }))
    .filter(({ wanted, uses }) => wanted > 0 && uses.length > 0);
}

/** Grants one at a time, in turn, so that a busy cluster cannot keep the others waiting for ever. */
export function decidePermits(pass: FleetPass): void {
  const { state, commands } = pass;
  const open = endPermits(pass);
  const all = state.facts.policy?.limits.map((limit) => new LimitUse(state, limit, open)) ?? [];
  const queue = queueOf(state, open, all);
  const awaited = new Set<LimitUse>();
  const refusals = new Map<string, Refusal>();
  for (const turn of queue) {
    const { id: cluster, report } = turn.member;
    const refusing = turn.uses.filter((use) => use.refusalTo(cluster));
    const closed = refusing.find(({ allowed }) => allowed.nodes === 0 || allowed.clusters === 0);
    const behind = turn.uses.find((use) => awaited.has(use));
    const refusal: Refusal | undefined =
      (closed ?? refusing[0])?.refusalTo(cluster) ?? (behind && { limit: behind.limit.name, cause: "turn" });
    if (refusal) {
      refusals.set(cluster, refusal);
      // One whose turn can never come holds up nobody.
      if (!closed) for (const use of refusing) awaited.add(use);
      continue;
    }
    const permit = { id: commandId(state.seq, commands.length), cluster, term: report.term, grantedAtMs: state.nowMs };
    commands.push({ kind: "GrantPermit", permit });
    for (const use of turn.uses) use.take(cluster);
    if (--turn.wanted > 0) queue.push(turn);
  }
  for (const { id: cluster, refusal: last } of state.members.values()) {
    const refusal = refusals.get(cluster);
    if (!sameValue(refusal, last)) commands.push({ kind: "RefusePermits", cluster, refusal });
  }
}
