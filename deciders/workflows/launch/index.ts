import { diedBooting } from "../../../projections/launches.ts";
import { isDeleting, type Machine } from "../../../projections/machines.ts";
import { rejectedKey } from "../../../projections/state.ts";
import { refOf } from "../../../schemas/commands/common.ts";
import type { Launch } from "../../../schemas/launch.ts";
import { isTrue } from "../../../schemas/objects/common.ts";
import type { NodeClaim } from "../../../schemas/objects/node-claim.ts";
import { hasTaint } from "../../../schemas/values/taints.ts";
import { wait } from "../../../schemas/verdicts.ts";
import { RESERVED_TAINT } from "../../../schemas/well-known.ts";
import { isStuck } from "../../core/launch-deadlines.ts";
import { reasonToLeaveAlone } from "../../core/ownership.ts";
import { missingDeviceOf } from "../../core/startup.ts";
import type { Pass } from "../../pass.ts";
import { askBehind } from "./blame.ts";
import { reasonToGiveUp } from "./giving-up.ts";
import { joinNode } from "./joining.ts";
import { createClaim, launchClaim } from "./launching.ts";
import { keepNominated } from "./steering.ts";
import { noteDemand } from "./surplus.ts";

/** A few minutes' worth, after which the tag is not worth the calls. */
const TAGGING_TRIES = 10;

/** A launch does not wait for its `Name` tag, so one that failed is asked for again from here. */
function retryTagging(pass: Pass): void {
  for (const { action, failures } of pass.state.attempts.values())
    if (action.type === "TagInstance" && failures > 0 && failures < TAGGING_TRIES) pass.want(action);
}

function continueLaunch(pass: Pass, machine: Machine, launch: Launch, claim: NodeClaim): void {
  const { subject, node, instanceId } = machine;
  noteDemand(pass, launch);
  if (instanceId === undefined)
    return pass.judge(subject, wait({ kind: "NotInitialized", waitingFor: launchClaim(pass, launch, claim) }));

  const reason = reasonToGiveUp(pass, machine, launch, claim);
  if (reason) return pass.remove(machine, reason);
  const device = node && missingDeviceOf(node, claim);
  const isOverdue = isStuck(pass, machine);
  if (isOverdue && device === undefined && launch.plan && !launch.cancelled)
    pass.commands.push({ type: "CancelLaunch", claim: claim.name, because: "overdue", ask: askBehind(pass, launch) });
  // Without its device it is still a sound node, and only an initialized one is ever repacked or rotated.
  const waitingFor = joinNode(pass, node, claim, { asItIs: isOverdue && device !== undefined });
  if (waitingFor !== undefined) return pass.judge(subject, wait({ kind: "NotInitialized", waitingFor }));
  if (node && (launch.instance ?? machine.instance?.owned))
    pass.want({ type: "TagInstance", instanceId, tags: { Name: node.name } });
  const ask = device === undefined ? undefined : askBehind(pass, launch, device);
  pass.commands.push({ type: "EndLaunch", claim: claim.name, initialized: true, ask });
}

/** Ends the launch of a machine that a more urgent concern has taken over. */
function abandonLaunch(pass: Pass, launch: Launch): void {
  const ask = diedBooting(pass.state, launch) ? askBehind(pass, launch) : undefined;
  pass.commands.push({ type: "EndLaunch", claim: launch.claim, initialized: false, ask });
}

/** A claim that is not on its way by any launch in this log: Karpenter's, a user's, or one from a log that is lost. */
function adopt(pass: Pass, machine: Machine, claim: NodeClaim): void {
  const { node, instanceId, poolName, subject } = machine;
  const isStarting = instanceId === undefined || !isTrue(claim.conditions, "Initialized");
  const mayLaunch = instanceId !== undefined || isDeleting(machine) || !reasonToLeaveAlone(pass.state, machine);
  if (isStarting && mayLaunch) {
    pass.commands.push({ type: "AdoptClaim", claim: claim.name, pool: poolName });
    return pass.judge(subject, wait({ kind: "NotInitialized" }));
  }
  if (node && hasTaint(node.taints, RESERVED_TAINT)) pass.want({ type: "OpenNode", node: refOf(node), pods: [] });
}

/** Takes each NodeClaim from its plan to an initialized node. */
export function decideLaunches(pass: Pass): void {
  const { launches, claims, rejected } = pass.state;
  for (const launch of launches.values()) {
    if (!claims.has(launch.claim) && !rejected.has(rejectedKey("NodeClaim", launch.claim))) createClaim(pass, launch);
  }
  for (const machine of pass.machines) {
    const { claim } = machine;
    if (!claim) continue;
    keepNominated(pass, machine);
    const launch = launches.get(claim.name);
    if (pass.verdictOn(machine.subject)) {
      if (launch) abandonLaunch(pass, launch);
    } else if (launch) continueLaunch(pass, machine, launch, claim);
    else adopt(pass, machine, claim);
  }
  retryTagging(pass);
}
