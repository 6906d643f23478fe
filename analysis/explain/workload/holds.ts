/** The nodes that a workload's pods keep from being repacked. A verdict names only one of all that hold a node. */
import { contextOf } from "../../../deciders/admit/gate.ts";
import type { Context } from "../../../deciders/core/context.ts";
import { isTolerant, podProtection } from "../../../deciders/core/pods.ts";
import { lossOf } from "../../../deciders/core/restartable.ts";
import { surgeRestOf } from "../../../deciders/core/surge.ts";
import type { HoldOf } from "../../../deciders/core/view.ts";
import type { State } from "../../../projections/state.ts";
import type { HeldNodes } from "../../../schemas/accounts.ts";
import { keyOf } from "../../../schemas/objects/common.ts";
import { isFinished, isTerminating, type Pod } from "../../../schemas/objects/pod.ts";
import { describeReason } from "../../../schemas/reasons/wording.ts";
import { keep } from "../../../schemas/verdicts.ts";
import { ANNOTATION, DISRUPTED_TAINT } from "../../../schemas/well-known.ts";
import { groupBy } from "../../groups.ts";
import { isUnmanaged } from "../../waste/holds.ts";
import { billedFor, machineUnder, totalOf } from "../costs.ts";
import { editableFor } from "../editable.ts";
import { remediesFor } from "../remedies.ts";

type PodHold = HoldOf<HeldNodes["reason"]>;

const holdsBy = (context: Context, pod: Pod): PodHold[] =>
  [
    context.pdbs.block(pod),
    podProtection(context, pod),
    lossOf(pod),
    isTolerant(pod) ? ({ kind: "PodStays", pod: keyOf(pod) } as const) : undefined,
    surgeRestOf(context, pod),
  ].filter((hold) => hold !== undefined);

function nameOf(hold: PodHold): string {
  if (hold.kind === "PodDisruptionBudget") return `PodDisruptionBudget ${hold.pdbs.join(", ")}`;
  return {
    DoNotDisrupt: ANNOTATION.doNotDisrupt,
    NotRestartable: "Work that an eviction would lose",
    PodStays: `A toleration of ${DISRUPTED_TAINT.key}`,
    SurgeFailed: "A surge that failed",
  }[hold.kind];
}

/** Dearest first. The first pod of each stands for all. */
export function heldBy(state: State, pods: readonly Pod[]): HeldNodes[] {
  const context = contextOf(state);
  const found = pods.flatMap((pod) => {
    const machine = machineUnder(state, pod);
    if (!machine || isFinished(pod) || isTerminating(pod) || isUnmanaged(context, machine)) return [];
    return holdsBy(context, pod).map((hold) => ({ hold, machine }));
  });
  const holds = Array.from(
    groupBy(found, ({ hold }) => nameOf(hold)),
    ([by, group]) => {
      const [{ hold, machine }] = group;
      const machines = [...new Set(group.map((each) => each.machine))];
      return {
        reason: hold.kind,
        by,
        message: describeReason(hold, state.nowMs),
        remedies: remediesFor(keep(hold), editableFor(state, machine)),
        nodes: machines.map(({ subject }) => subject.name),
        nodesPerHour: totalOf(machines.map((each) => billedFor(state, each))).costPerHour,
      };
    },
  );
  return holds.sort((a, b) => b.nodesPerHour - a.nodesPerHour);
}
