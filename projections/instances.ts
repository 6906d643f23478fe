import { instanceIdOf } from "../schemas/objects/instance.ts";
import { isReady } from "../schemas/objects/node.ts";
import type { State } from "./state.ts";

/** The instances that are looked up by ID: those being terminated or interrupted, and those whose Node may have lost its machine. */
export function awaitedInstances({ removals, nodes, instances }: State): string[] {
  const terminating = removals
    .values()
    .filter(
      ({ step, terminate, reason }) =>
        step !== "release" && (step === "shutdown" || terminate !== undefined || reason.kind === "Interrupted"),
    );
  const doubtful = nodes
    .values()
    .flatMap((node) => (isReady(node) ? [] : (instances.get(instanceIdOf(node.providerId) ?? "") ?? [])))
    .filter(({ state }) => state !== "terminated");
  return [...terminating.map(({ instanceId }) => instanceId), ...doubtful.map(({ id }) => id)];
}
