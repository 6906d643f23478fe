import type { CommandOf } from "../schemas/commands/index.ts";
import type { Result } from "../schemas/decisions.ts";
import { readStamp, writeStamp } from "../schemas/digests.ts";
import type { ActuatorClients } from "./clients.ts";
import { modify } from "./objects.ts";
import { withConditions } from "./reporting.ts";

/** What a stamp holds already stands, so that a call which is repeated or late cannot hide an edit made since. */
export function stampClaim(
  { claim, annotations }: CommandOf<"StampClaim">,
  { kube }: ActuatorClients,
): Promise<Result> {
  return modify(kube, { kind: "NodeClaim", ...claim }, ({ metadata }) => {
    const merged = Object.entries(annotations).map(
      ([key, text]) => [key, writeStamp({ ...readStamp(text), ...readStamp(metadata.annotations[key]) })] as const,
    );
    return { metadata: { annotations: Object.fromEntries(merged) } };
  });
}

export function markDrift(
  { claim, conditions, clear }: CommandOf<"MarkDrift">,
  { kube, clock }: ActuatorClients,
): Promise<Result> {
  return modify(kube, { kind: "NodeClaim", ...claim }, (live) => {
    const all = withConditions(live, conditions, clock.nowMs(), clear);
    const isSet = ({ type }: { type: string }) => conditions.some((update) => update.type === type);
    // One transition time for all of them, even if one was left over from earlier.
    const lastTransitionTime = all.find(isSet)?.lastTransitionTime;
    return { status: { conditions: all.map((each) => (isSet(each) ? { ...each, lastTransitionTime } : each)) } };
  });
}
