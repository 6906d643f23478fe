import { hasEstimatedPrice, offeringOf, priceOf } from "../../projections/cost.ts";
import { machinesOf, type Machine } from "../../projections/machines.ts";
import type { State } from "../../projections/state.ts";
import type { DecisionNode, PodMove } from "../../schemas/api/explanations.ts";
import type { Command, CommandOf } from "../../schemas/commands/index.ts";
import type { PlannedNode } from "../../schemas/launch.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import { bufferOfChunk } from "../../schemas/objects/buffer.ts";
import { isFinished, isWorkload } from "../../schemas/objects/pod.ts";
import { toDollars, toMicros } from "../../schemas/values/scalars.ts";
import { savedWithout } from "../bill.ts";
import { isLaunchEstimated } from "../estimates.ts";
import { followsExternalEnd } from "../explain/ending.ts";
import { optionalDollars } from "../money.ts";
import { fullnessOf } from "./fullness.ts";

/** A command that starts removals or launches. */
export type Opening = CommandOf<"Repack"> | CommandOf<"Disrupt"> | CommandOf<"Provision">;
export const isOpening = (command: Command): command is Opening =>
  command.type === "Repack" || command.type === "Disrupt" || command.type === "Provision";

/** The machines that it removes. */
export function leavingIn(state: State, command: Opening): Machine[] {
  if (command.type === "Provision") return [];
  const instanceIds = new Set<string | undefined>(command.remove.map(({ instanceId }) => instanceId));
  return machinesOf(state).filter(({ instanceId }) => instanceIds.has(instanceId));
}

export function nodeView(state: State, machine: Machine, role: DecisionNode["role"]): DecisionNode {
  const price = {
    pricePerHour: optionalDollars(priceOf(state, machine)),
    priceEstimated: hasEstimatedPrice(state, machine),
  };
  return { name: machine.subject.name, role, ...offeringOf(machine), ...price, ...fullnessOf(machine) };
}

export function plannedView(state: State, planned: PlannedNode): DecisionNode {
  const { priceMicros, ...offering } = planned.offer;
  const price = { pricePerHour: toDollars(priceMicros), priceEstimated: isLaunchEstimated(state, planned) };
  return { name: planned.claim, role: "launched", ...offering, ...price, pods: planned.pods.length };
}

export const costOf = (nodes: readonly DecisionNode[]): number | undefined =>
  nodes.some(({ pricePerHour }) => pricePerHour === undefined)
    ? undefined
    : toDollars(nodes.reduce((sum, { pricePerHour = 0 }) => sum + toMicros(pricePerHour), 0));

export function plannedMoves(command: Opening, leaving: readonly Machine[]): PodMove[] {
  if (command.type === "Repack") return command.moves.map(({ pod, from, to }) => ({ pod, from, plannedTo: to }));
  if (command.type === "Provision")
    return command.launch.flatMap(({ claim, pods }) =>
      pods.filter((pod) => bufferOfChunk(pod) === undefined).map((pod) => ({ pod, plannedTo: claim })),
    );
  return leaving.flatMap(({ subject, pods }) =>
    pods.filter((pod) => isWorkload(pod) && !isFinished(pod)).map((pod) => ({ pod: keyOf(pod), from: subject.name })),
  );
}

/** An hour. What a repair removes is bought again, so outside a plan only a node with no pods to move is a saving. */
export function predictedSavingOf(state: State, command: Opening): number | undefined {
  if (command.type === "Repack") return toDollars(command.savingMicros);
  if (command.type === "Provision" || followsExternalEnd(command)) return undefined;
  const leaving = leavingIn(state, command);
  const isKnown = leaving.every((machine) => priceOf(state, machine) !== undefined);
  return isKnown && plannedMoves(command, leaving).length === 0 ? toDollars(savedWithout(state, leaving)) : undefined;
}
