/** Holds a running repack against the bill, which commitments can change under it. */
import { isBilled, type Machine } from "../../projections/machines.ts";
import type { RunningRepack } from "../../schemas/repack.ts";
import type { Reason } from "../../schemas/verdicts.ts";
import type { Context } from "../core/context.ts";
import { movableOn } from "../core/pods.ts";
import { marginOf, presentMarginOf, usageOfPlanned, usagesOfMachines } from "../offers/margin.ts";
import type { Underway } from "./replacements.ts";

const isUsed = ({ ledger }: Context, machine: Machine): boolean =>
  movableOn(machine).length > 0 || ledger.buffers.chunks.has(machine.subject.name);

/**
 * Why to stop now would leave the lower bill: a commitment has been added, EC2 has launched what none covers, or other
 * nodes have taken what this repack counted on. The replacements that are still empty would then go.
 */
export function lossBy(
  context: Context,
  { repack, waiting, draining, replacements }: Omit<Underway, "starting">,
): Reason | undefined {
  const { state, ledger } = context;
  if (waiting[0]?.target.reason.kind !== "Underutilized" || draining.length > 0) return undefined;
  const onward = marginOf(context);
  if (onward.commitments.length === 0) return undefined;
  // The pods of a node that has gone may be about to land on them.
  if (repack.started.length > 0 && (state.waiting.size > 0 || ledger.provisioned.withoutRoom.size > 0))
    return undefined;
  const unused = replacements.filter((machine) => machine.instanceId !== undefined && !isUsed(context, machine));
  const unlaunched = repack.claims
    .filter((claim) => !replacements.some((each) => each.claim?.name === claim && each.instanceId !== undefined))
    .flatMap((claim) => state.launches.get(claim)?.plan ?? []);
  const planned = [...unlaunched, ...(repack.later ?? [])].flatMap((each) => usageOfPlanned(state, each) ?? []);
  const stopped = onward.after([...usagesOfMachines(state, unused), ...planned]);
  const staying = usagesOfMachines(
    state,
    waiting.map(({ machine }) => machine),
  );
  for (const usage of staying) stopped.use(usage, 1);
  const savingMicros = stopped.uncoveredMicros - onward.uncoveredMicros;
  if (savingMicros > 0 || (savingMicros === 0 && repack.started.length > 0)) return undefined;
  const { removedMicros: priceMicros } = stopped.savingOf(staying);
  const commitment = stopped.after(staying).payerOf(staying)?.name;
  return {
    kind: "NoCheaperOption",
    priceMicros,
    ...(commitment ? { cause: "Committed", commitment } : { cause: "Price" }),
  };
}

/** What the nodes that went added to the bill, less what the replacements that took pods do. */
export function realisedBy(context: Context, repack: RunningRepack, replacements: readonly Machine[]): number {
  const { state } = context;
  const gone = repack.remove.filter(({ instanceId }) => repack.started.includes(instanceId));
  const used = usagesOfMachines(
    state,
    replacements.filter((machine) => isUsed(context, machine)),
  );
  if (!gone.some(({ usage }) => usage))
    return used.reduce(
      (sum, { priceMicros }) => sum - priceMicros,
      gone.reduce((sum, { priceMicros }) => sum + priceMicros, 0),
    );
  const going = context.machines.filter((machine) => machine.removal && isBilled(machine));
  const idle = replacements.filter((machine) => !machine.removal && isBilled(machine) && !isUsed(context, machine));
  const now = presentMarginOf(state).after(usagesOfMachines(state, [...going, ...idle]));
  const before = now.after(used);
  for (const { usage } of gone) if (usage) before.use(usage, 1);
  return before.uncoveredMicros - now.uncoveredMicros;
}
