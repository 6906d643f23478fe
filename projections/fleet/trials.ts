import type { Standing, Trial } from "../../schemas/fleet/orders.ts";
import { initializedAtMs, isDeleting, isTerminated, machinesOf, type Machine } from "../machines.ts";
import { failuresOf, illnessesOf } from "../repair.ts";
import type { State } from "../state.ts";
import { followsPin, ordersOf } from "./pins.ts";

/** More than any rollout tolerates. */
const FAILURES_KEPT = 100;

/** The machines of the classes that a rollout has pinned to its image, and whether each runs it. */
export function machinesOnTrial(state: State, { rollout }: Trial): { machine: Machine; isUpdated: boolean }[] {
  const imagesOf = new Map<string | undefined, string[]>();
  for (const pin of ordersOf(state)?.pins ?? []) {
    if (pin.rollout !== rollout || !pin.terms) continue;
    const resolution = state.resolutions.get(pin.nodeClass);
    const isResolved = resolution && followsPin(state, resolution) && resolution.pinProblem === undefined;
    imagesOf.set(pin.nodeClass, isResolved ? resolution.images.map(({ id }) => id) : []);
  }
  return machinesOf(state).flatMap((machine) => {
    const { claim, instance } = machine;
    const images = imagesOf.get(claim?.nodeClassRef.name);
    return images ? [{ machine, isUpdated: images.includes(claim?.imageId ?? instance?.imageId ?? "") }] : [];
  });
}

/** Why a machine on the new image has failed, or else whether it may be about to. */
export function fitnessOf(state: State, machine: Machine, trial: Trial): { cause?: string; isDoubtful?: boolean } {
  const { node, claim, removal } = machine;
  const reason = removal?.reason;
  if (reason?.kind === "NeverReady") return { cause: "NeverJoined" };
  if (reason?.kind === "Unhealthy" && reason.sickness) return { cause: reason.sickness.condition };
  const endedItself = reason?.kind === "Orphaned" || (reason?.kind === "Interrupted" && reason.cause === "StateChange");
  if (endedItself && claim?.nodeName === undefined) return { cause: "NeverJoined" };
  // Any node falls silent as it is removed.
  if (removal || isDeleting(machine) || isTerminated(machine)) return {};

  if (initializedAtMs(state, machine) === undefined) {
    const ageMs = state.nowMs - (claim?.conditions.Launched?.sinceMs ?? claim?.createdAtMs ?? state.nowMs);
    return ageMs >= trial.joinWithinMs ? { cause: "NeverJoined" } : { isDoubtful: ageMs >= trial.joinWithinMs / 2 };
  }
  const illness = failuresOf(state, node).find(({ sinceMs }) => state.nowMs - sinceMs >= trial.illForMs);
  return illness ? { cause: illness.condition } : { isDoubtful: illnessesOf(state, node).length > 0 };
}

/** Failures are kept, so that one which repair clears away while the hub cannot be reached is still reported. */
export function failuresAtTick(state: State, known: Standing["failures"]): Standing["failures"] {
  if (state.launches.size + state.health.size + state.removals.size === 0) return known;
  const found = (ordersOf(state)?.trials ?? []).flatMap((trial) =>
    machinesOnTrial(state, trial).flatMap(({ machine, isUpdated }) => {
      const { instanceId, node } = machine;
      const { cause } = isUpdated ? fitnessOf(state, machine, trial) : {};
      if (cause === undefined || instanceId === undefined || trial.forgiven.includes(instanceId)) return [];
      const isKnown = known.some((failure) => failure.instanceId === instanceId && failure.rollout === trial.rollout);
      return isKnown ? [] : [{ rollout: trial.rollout, instanceId, node: node?.name, cause }];
    }),
  );
  return found.length > 0 && known.length < FAILURES_KEPT ? [...known, ...found].slice(0, FAILURES_KEPT) : known;
}

/** A cluster does not wait to be told: its own failures halt the rollout there, even with the hub down. */
export const isHalted = ({ facts }: State, { rollout, halted, maxFailures }: Trial): boolean =>
  halted || (facts.fleet?.failures.filter((failure) => failure.rollout === rollout).length ?? 0) > maxFailures;
