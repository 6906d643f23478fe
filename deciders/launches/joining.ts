import type { Machine } from "../../projections/machines.ts";
import { refOf } from "../../schemas/commands/common.ts";
import type { Action } from "../../schemas/commands/index.ts";
import type { Launch } from "../../schemas/launch.ts";
import { isTrue } from "../../schemas/objects/common.ts";
import type { NodeClaim } from "../../schemas/objects/node-claim.ts";
import type { Node } from "../../schemas/objects/node.ts";
import type { RemovalReason } from "../../schemas/reasons/removal.ts";
import { hasTaint } from "../../schemas/values/taints.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { LABEL, RESERVED_TAINT } from "../../schemas/well-known.ts";
import type { Pass } from "../pass.ts";
import { machineProtection, occupantsOf } from "../pods.ts";
import { awaiting } from "./launching.ts";
import { lackOf } from "./startup.ts";
import { openingOf, shouldReserve } from "./steering.ts";
import { isSurplus, SURPLUS_AFTER_MS } from "./surplus.ts";

const REGISTER_DEADLINE_MS = 15 * MINUTE;
const INITIALIZE_DEADLINE_MS = 30 * MINUTE;

function reportStages(claim: NodeClaim, node: Node, stages: readonly string[]): Action[] {
  const conditions = stages
    .filter((type) => !isTrue(claim.conditions, type))
    .map((type) => ({ type, status: "True" as const, reason: type }));
  return conditions.length > 0
    ? [{ type: "ReportClaim", claim: refOf(claim), conditions, clear: [], nodeName: node.name }]
    : [];
}

/** Takes a launched claim one step towards an initialized node. Says what it waits for; nothing once it is there. */
export function joinNode(pass: Pass, node: Node | undefined, claim: NodeClaim): string | undefined {
  if (!node) return "its Node to register";
  if (node.labels[LABEL.registered] !== "true") {
    // Startup taints come from user data alone: to add one here could bring back one that its agent has removed.
    const taints = node.labels[LABEL.doNotSyncTaints] === "true" ? [] : claim.taints;
    const registration: Action = {
      type: "RegisterNode",
      node: refOf(node),
      claim: refOf(claim),
      taints,
      reserve: shouldReserve(pass, claim),
    };
    return awaiting(pass, "its Node to register", [registration]);
  }

  const registered = reportStages(claim, node, ["Launched", "Registered"]);
  const lack = node.labels[LABEL.initialized] === "true" ? undefined : lackOf(node, claim);
  if (hasTaint(node.taints, RESERVED_TAINT)) {
    const opening = openingOf(pass, node, claim);
    return awaiting(pass, lack ?? "its initialization", opening ? [opening, ...registered] : registered);
  }
  if (lack !== undefined) return awaiting(pass, lack, registered);

  const rest = reportStages(claim, node, ["Launched", "Registered", "Initialized", "Ready"]);
  // The label first: a claim that says Initialized is never looked at again.
  const actions: Action[] =
    node.labels[LABEL.initialized] === "true" ? rest : [{ type: "InitializeNode", node: refOf(node) }];
  return actions.length > 0 ? awaiting(pass, "its initialization", actions) : undefined;
}

/** Why a node that is still starting should go instead. One that already runs a workload never does. */
export function reasonToGiveUp(
  pass: Pass,
  machine: Machine,
  launch: Launch,
  claim: NodeClaim,
): RemovalReason | undefined {
  const { node } = machine;
  if (occupantsOf(pass, machine).length > 0 || machineProtection(pass, machine)) return undefined;
  if (node && lackOf(node, claim) === undefined) return undefined;
  if (isSurplus(pass, launch) && launch.unwantedSinceMs !== undefined) {
    return {
      kind: "Unused",
      sinceMs: launch.unwantedSinceMs,
      source: "launch",
      afterMs: SURPLUS_AFTER_MS,
      setting: "kerf.dev/unused-after",
    };
  }
  const [stage, afterMs, fromMs] = node
    ? (["Initialized", INITIALIZE_DEADLINE_MS, node.createdAtMs] as const)
    : (["Registered", REGISTER_DEADLINE_MS, claim.conditions.Launched?.sinceMs] as const);
  return pass.reached(Math.max(fromMs ?? 0, launch.startedAtMs) + afterMs)
    ? { kind: "NeverReady", stage, afterMs }
    : undefined;
}
