import { hasEstimatedPrice, offeringOf, priceOf, pricesAreEstimated } from "../projections/cost.ts";
import { isBilled, machinesOf, type Machine } from "../projections/machines.ts";
import { unhealthySinceMs } from "../projections/repair.ts";
import { rejectedKey, type State } from "../projections/state.ts";
import type { Command, CommandOf } from "../schemas/commands/index.ts";
import type { PlannedNode } from "../schemas/launch.ts";
import { describeVerdict } from "../schemas/reasons/wording.ts";
import type { Repack } from "../schemas/repack.ts";
import { toDollars } from "../schemas/values/scalars.ts";
import { formatTime } from "../schemas/values/time.ts";
import { keep, type Verdict } from "../schemas/verdicts.ts";
import { billView, billWith, paymentOf } from "./bill.ts";
import { bufferViews } from "./buffers.ts";
import { decideFully, type Judged } from "./decide.ts";
import { isLaunchEstimated } from "./estimates.ts";
import { optionalDollars } from "./money.ts";
import { optionalTime } from "./time.ts";

const NOT_EVALUATED = keep({ kind: "NotEvaluated", pods: { names: [], count: 0 } });

export const verdictView = (verdict: Verdict, nowMs: number) => ({
  verdict: verdict.verdict,
  reason: verdict.reason.kind,
  until: optionalTime(verdict.untilMs),
  message: describeVerdict(verdict, nowMs),
});

export const launchView = ({ pool, offer, addsMicros, claim, pods }: PlannedNode) => ({
  nodePool: pool,
  instanceType: offer.instanceType,
  zone: offer.zone,
  capacityType: offer.capacityType,
  pricePerHour: toDollars(offer.priceMicros),
  ...(addsMicros !== undefined && { marginalPerHour: toDollars(addsMicros) }),
  nodeClaim: claim,
  pods,
});

const pricedLaunchView = (state: State, planned: PlannedNode) => ({
  ...launchView(planned),
  priceEstimated: isLaunchEstimated(state, planned),
});

export const plannedIn = (commands: readonly Command[]): PlannedNode[] =>
  commands.flatMap((command) => (command.type === "Provision" || command.type === "Repack" ? command.launch : []));

/** Those of a command's launches that wait until the drains of its plan need them. */
export const launchedLater = (command: Command): PlannedNode[] =>
  command.type === "Repack" ? command.launch.slice(command.launchNow ?? Infinity) : [];

export interface PlanCommand {
  reason: string;
  /** Node names. A machine without a Node is only in `removeNodeClaims` and `removeInstances`. */
  remove: string[];
  launch: ReturnType<typeof pricedLaunchView>[];
  evictions: number;
  removeNodeClaims: string[];
  removeInstances: string[];
  /** For a command that starts a plan: all of it, which may take several waves of the budget. */
  plan?: { remove: string[]; removeLater: string[]; launchLater?: string[]; evictions: number; savingPerHour: number };
}

function repackView(state: State, repack: Repack): PlanCommand {
  const { remove, firstWave, launch, moves, savingMicros } = repack;
  const launchLater = launchedLater(repack).map(({ claim }) => claim);
  const now = remove.filter(({ node }) => firstWave.includes(node));
  const all = remove.map(({ node }) => node);
  return {
    reason: (now[0] ?? remove[0])?.reason.kind ?? "Underutilized",
    remove: firstWave,
    launch: launch.map((planned) => pricedLaunchView(state, planned)),
    evictions: moves.filter(({ from }) => firstWave.includes(from)).length,
    removeNodeClaims: now.flatMap(({ claim }) => claim ?? []),
    removeInstances: now.map(({ instanceId }) => instanceId),
    plan: {
      remove: all,
      removeLater: all.filter((node) => !firstWave.includes(node)),
      ...(launchLater.length > 0 && { launchLater }),
      evictions: moves.length,
      savingPerHour: toDollars(savingMicros),
    },
  };
}

const purposeOf = ({ plan, launch }: CommandOf<"Provision">): string =>
  plan ? "Replacement" : launch[0]?.replica ? "Replicas" : "Provisioning";

function commandViews(state: State, command: Command): PlanCommand[] {
  if (command.type === "Repack") return [repackView(state, command)];
  if (command.type !== "Provision" && command.type !== "Disrupt") return [];
  const targets = command.type === "Disrupt" ? command.remove : [];
  const reason = command.type === "Provision" ? purposeOf(command) : (targets[0]?.reason.kind ?? "");
  if (reason === "Deleted") return [];
  return [
    {
      reason,
      remove: targets.flatMap(({ node }) => node ?? []),
      launch: plannedIn([command]).map((planned) => pricedLaunchView(state, planned)),
      evictions: command.type === "Disrupt" ? command.evictions : 0,
      removeNodeClaims: targets.flatMap(({ claim }) => claim ?? []),
      removeInstances: targets.map(({ instanceId }) => instanceId),
    },
  ];
}

export function machineView(state: State, machine: Machine) {
  const { node, claim, poolName, instanceId } = machine;
  const offering = offeringOf(machine);
  return {
    lastPodEventTime: optionalTime(node && state.clocks.get(node.name)?.lastPodEventAtMs),
    unhealthySince: optionalTime(unhealthySinceMs(state, node)),
    nodePool: poolName,
    nodeClaim: claim?.name,
    instanceId,
    ...paymentOf(state, machine),
    instanceType: offering?.instanceType,
    zone: offering?.zone || undefined,
    capacityType: offering?.capacityType,
    pricePerHour: optionalDollars(priceOf(state, machine)),
    priceEstimated: hasEstimatedPrice(state, machine),
  };
}

export function costOf(
  state: State,
  machines: readonly Machine[],
  launches: readonly PlannedNode[],
): number | undefined {
  const isUnpriced = (machine: Machine) => isBilled(machine) && priceOf(state, machine) === undefined;
  return machines.some(isUnpriced) ? undefined : toDollars(billWith(state, machines, launches).totalMicros);
}

/** Launches under way that cost nothing yet, and will. */
function promisedIn(state: State, judged: Judged): PlannedNode[] {
  return state.launches.values().flatMap(({ claim, plan }) => {
    const isCancelled = judged.verdictOn({ kind: "NodeClaim", name: claim })?.verdict === "remove";
    return plan && !isCancelled && state.claims.get(claim)?.providerId === undefined ? plan : [];
  });
}

function isUnplaced(state: State, name: string, { reason }: Verdict): boolean {
  const nodeName = state.pods.get(name)?.status.nodeName ?? state.rejected.get(rejectedKey("Pod", name))?.nodeName;
  return nodeName === undefined && reason.kind !== "Provisioning" && reason.kind !== "FitsNode";
}

/** What Kerf would do in this state, as `kerf plan -o json` prints it. */
export function planOf(state: State, judged = decideFully(state)) {
  const machines = machinesOf(state);
  const later = [
    ...state.plans.values().flatMap((plan) => plan.later ?? []),
    ...judged.commands.flatMap(launchedLater),
  ];
  const putOff = new Set(judged.commands.flatMap(launchedLater));
  const soon = [...promisedIn(state, judged), ...plannedIn(judged.commands).filter((each) => !putOff.has(each))];
  const launches = [...new Map([...soon, ...later].map((each) => [each.claim, each])).values()];
  const staying = machines.filter(({ subject }) => judged.verdictOn(subject)?.verdict !== "remove");
  const plans = [...state.plans.values(), ...judged.commands.filter((command) => command.type === "Repack")];
  const planned = new Set(plans.flatMap(({ remove }) => remove.map(({ node }) => node)));
  const lasting = staying.filter(({ subject }) => !planned.has(subject.name));
  const bill = billView(state);
  const viewsOf = (kind: Machine["subject"]["kind"]) =>
    machines
      .filter(({ subject }) => subject.kind === kind)
      .map((machine) => ({
        name: machine.subject.name,
        ...verdictView(judged.verdictOn(machine.subject) ?? NOT_EVALUATED, state.nowMs),
        ...machineView(state, machine),
      }));
  const judgedOf = (kind: "Pod" | "NodePool") =>
    judged.verdicts
      .filter(
        ({ subject, verdict }) => subject.kind === kind && (kind !== "Pod" || isUnplaced(state, subject.name, verdict)),
      )
      .map(({ subject, verdict }) => ({
        name: subject.name,
        reason: verdict.reason.kind,
        message: describeVerdict(verdict, state.nowMs),
      }));
  return {
    at: formatTime(state.nowMs),
    costPerHour: {
      before: costOf(state, machines, []),
      after: costOf(state, staying, soon),
      ...(plans.length > 0 && { afterPlans: costOf(state, lasting, launches) }),
    },
    ...(bill && { bill, billAfter: billView(state, billWith(state, lasting, launches)) }),
    pricesEstimated: pricesAreEstimated(state) || launches.some((planned) => isLaunchEstimated(state, planned)),
    commands: judged.commands.flatMap((command) => commandViews(state, command)),
    nodes: viewsOf("Node"),
    pendingPods: judgedOf("Pod"),
    claimsWithoutNode: viewsOf("NodeClaim"),
    instancesWithoutClaim: viewsOf("Instance"),
    nodePools: judgedOf("NodePool"),
    ...(state.buffers.size > 0 && { capacityBuffers: bufferViews(judged.verdicts, state.nowMs) }),
  };
}

export type Plan = ReturnType<typeof planOf>;
