import type { Machine } from "../projections/machines.ts";
import { rejectedKey, type State } from "../projections/state.ts";
import { isTrue } from "../schemas/objects/common.ts";
import type { RemovalReason } from "../schemas/reasons/removal.ts";
import { MINUTE } from "../schemas/values/time.ts";
import { keep, wait } from "../schemas/verdicts.ts";
import { pauseOf } from "./emptiness.ts";
import type { Pass } from "./pass.ts";
import { invalid, unreadablePart } from "./view.ts";

/** Time for the claim of an instance that has just been launched to be given its provider ID. */
const YOUNG_MS = 2 * MINUTE;

type Missing = Extract<RemovalReason, { kind: "Orphaned" }>["missing"];

/** The part whose absence makes an orphan of a machine. */
export function missingPartOf({ node, claim, instance }: Machine): Missing | undefined {
  if (instance?.state === "terminated" || instance?.state === "shutting-down") return "instance";
  if (!claim) return instance?.owned ? "NodeClaim" : undefined;
  return !node && isTrue(claim.conditions, "Registered") ? "Node" : undefined;
}

/** The claim that its tag names has no instance yet, and is about to be given this one. */
function isAwaited({ claims }: State, { instance }: Machine): boolean {
  const claim = claims.get(instance?.nodeClaim ?? "");
  return claim !== undefined && claim.providerId === undefined;
}

/** Collects instances without a claim, and claims without an instance or a Node. A dump may be partial, so shows none. */
export function decideOrphans(pass: Pass): void {
  const { state } = pass;
  if (state.facts.writer?.origin === "import") return;
  const unreadableClaim = state.rejected.values().find(({ kind }) => kind === "NodeClaim");
  const running: { machine: Machine; missing: Missing }[] = [];
  for (const machine of pass.machines) {
    const { subject, instance, node, claim, pool } = machine;
    const missing = pass.verdictOn(subject) ? undefined : missingPartOf(machine);
    if (!missing) continue;
    const unreadable =
      unreadablePart(state, machine) ??
      (missing === "NodeClaim" && unreadableClaim ? invalid(unreadableClaim) : undefined);
    const badPool = state.rejected.get(rejectedKey("NodePool", machine.poolName ?? ""));
    const paused = badPool ? keep(invalid(badPool)) : pauseOf(state, pool, "provisioning");
    const oldAtMs = (instance?.launchedAtMs ?? 0) + YOUNG_MS;
    if (unreadable) pass.judge(subject, keep(unreadable));
    else if (missing === "instance" && (node ?? claim)) pass.remove(machine, { kind: "Orphaned", missing });
    else if (missing === "instance")
      pass.judge(subject, { verdict: "remove", reason: { kind: "Orphaned", missing: "NodeClaim" } });
    else if (missing === "NodeClaim" && (isAwaited(state, machine) || !pass.reached(oldAtMs)))
      pass.judge(subject, wait({ kind: "Unclaimed" }));
    else if (missing === "Node" && !pass.reached((claim?.conditions.Registered?.sinceMs ?? 0) + YOUNG_MS))
      pass.judge(subject, wait({ kind: "NotInitialized", waitingFor: "its Node to be seen" }));
    else if (paused) pass.judge(subject, paused);
    else running.push({ machine, missing });
  }
  if (running.length === 0) return;

  // Those already being collected count too, or a cluster that loses its claims one by one would be emptied.
  const collecting = state.removals
    .values()
    .filter(({ reason }) => reason.kind === "Orphaned" && reason.missing !== "instance");
  const orphans = running.length + collecting.length;
  const instances = pass.machines.filter(({ claim, instance }) => claim !== undefined || instance?.owned).length;
  for (const { machine, missing } of running) {
    if (orphans > 2 && orphans * 10 > instances)
      pass.judge(machine.subject, keep({ kind: "OrphanBreaker", orphans, instances }));
    else pass.remove(machine, { kind: "Orphaned", missing });
  }
}
