import { isInLifeboat } from "../../projections/lifeboat.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import { wait } from "../../schemas/verdicts.ts";
import { missingPartOf } from "../core/ownership.ts";
import type { Pass } from "../pass.ts";
import { canRollBack } from "./removal/index.ts";

const LIFEBOAT = { kind: "Lifeboat" } as const;

/** Whether it is part of provisioning, repair or an interruption, or a user's own wish. Anything else can wait. */
function cannotWait(reason: RemovalReason): boolean {
  if (reason.kind === "Orphaned") return reason.missing === "instance";
  if (reason.kind === "Unused") return reason.source === "launch";
  return ["Unhealthy", "Interrupted", "NeverReady", "Deleted"].includes(reason.kind);
}

/** In the lifeboat, rolls back each removal that can wait and still has a way back, and spares orphans that run. */
export function callOffInLifeboat(pass: Pass): void {
  if (!isInLifeboat(pass.state)) return;
  for (const machine of pass.machines) {
    const { removal, subject, node, claim } = machine;
    if (pass.verdictOn(subject)) continue;
    if (removal) {
      if (cannotWait(removal.reason) || !canRollBack(pass, machine, removal)) continue;
      pass.commands.push({ type: "RollBackRemoval", instanceId: removal.instanceId, because: LIFEBOAT });
      pass.judge(subject, wait(LIFEBOAT));
    } else if ((missingPartOf(machine) ?? "instance") !== "instance" && !(node?.deletedAtMs ?? claim?.deletedAtMs)) {
      pass.judge(subject, wait(LIFEBOAT));
    }
  }
}

/** In the lifeboat, holds every machine that no urgent concern has judged. Returns whether it did. */
export function holdInLifeboat(pass: Pass): boolean {
  if (!isInLifeboat(pass.state)) return false;
  for (const { subject } of pass.machines) pass.judge(subject, wait(LIFEBOAT));
  return true;
}
