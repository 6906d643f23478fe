import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { ownCostKeysOf } from "../schemas/deletion-cost.ts";
import { keyOf } from "../schemas/objects/common.ts";
import { ANNOTATION } from "../schemas/well-known.ts";
import { refused, type ActuatorClients } from "./clients.ts";
import { modify } from "./objects.ts";

/** The value and its mark go in one patch, as of the version that was read. So a user's value is never lost in a race. */
export async function setDeletionCost(
  { pod, cost }: CommandOf<"SetDeletionCost">,
  { kube }: ActuatorClients,
): Promise<Result> {
  let refusal: Result | undefined;
  const result = await modify(kube, { kind: "Pod", ...pod }, ({ metadata: { annotations } }) => {
    const own = ownCostKeysOf(annotations);
    if (cost === undefined)
      return own.length > 0
        ? { metadata: { annotations: Object.fromEntries(own.map((key) => [key, null])) } }
        : undefined;
    const [held, text] = [annotations[ANNOTATION.deletionCost], String(cost)];
    if (held !== undefined && !own.includes(ANNOTATION.deletionCost))
      refusal = refused("UsersCost", `${keyOf(pod)} has just been given ${ANNOTATION.deletionCost}`);
    if (refusal || held === text) return undefined;
    return { metadata: { annotations: { [ANNOTATION.deletionCost]: text, [ANNOTATION.deletionCostMark]: text } } };
  });
  return refusal ?? result;
}
