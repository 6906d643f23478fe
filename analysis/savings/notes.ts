/** What the figures include and leave out. */
import { machineProtection, occupantsOf } from "../../deciders/core/pods.ts";
import { viewOf } from "../../deciders/core/view.ts";
import { commitmentsOf } from "../../projections/bill/commitments.ts";
import { isBilled, isDeleting, isStandalone, isTerminated, type Machine } from "../../projections/machines.ts";
import { counted } from "../../schemas/values/text.ts";
import { few } from "../summaries.ts";
import { isUnmanaged } from "../waste/holds.ts";
import { runsJobs } from "../waste/jobs.ts";
import { countedWithCost, monthly, unpricedAmong } from "../waste/nodes.ts";
import type { Fleet } from "../what-if/gauge.ts";
import { isAlwaysShut } from "./edits.ts";
import type { Estimate } from "./estimate.ts";

/** A smaller rise in the share of spot than this is chance. */
const SPOT_PERCENT = 5;

const spotPercentOf = ({ spotMicros, priceMicros }: Fleet) => Math.round((100 * spotMicros) / (priceMicros || 1));

export function notesOn(estimate: Estimate, today: Fleet, withKerf: Fleet): string[] {
  const { state, method, isMoving, untried } = estimate;
  const view = viewOf(state);
  const ending = view.machines.filter((machine) => isBilled(machine) && isTerminated(machine));
  const billed = view.machines.filter((machine) => isBilled(machine) && !isTerminated(machine));
  const some = (machines: readonly Machine[]) => countedWithCost(state, machines);
  const { unpriced, types } = unpricedAmong(state, billed);
  const unmanaged = billed.filter((machine) => isUnmanaged(view, machine));
  const managed = billed.filter((machine) => !isUnmanaged(view, machine));
  const isFixed = (machine: Machine) => machine.pool?.replicas !== undefined || isStandalone(machine);
  const isFree = (machine: Machine) => occupantsOf(view, machine).length === 0 && !machineProtection(view, machine);
  const [fixed, idle] = [
    managed.filter(isFixed),
    managed.filter((each) => isDeleting(each) || (!isFixed(each) && isFree(each))),
  ];
  const stays = ({ subject }: Machine) => estimate.withKerf.removed?.has(subject.name) === false;
  const working = managed.filter((each) => runsJobs(each) && !isFixed(each) && stays(each));
  const shut = state.pools.values().flatMap((pool) => (isAlwaysShut(pool) ? pool.name : []));
  const unread = state.rejected.values().map(({ kind, key }) => `${kind} ${key}`);
  const [spotToday, spotWithKerf] = [spotPercentOf(today), spotPercentOf(withKerf)];
  const isSaving = withKerf.priceMicros < today.priceMicros;
  const unused = withKerf.unusedMicros > 0 ? ` With Kerf, ${monthly(withKerf.unusedMicros)} of them goes unused.` : "";
  return [
    spotWithKerf >= spotToday + SPOT_PERCENT &&
      `Kerf moves work to spot instances, as your NodePools allow: they go from ${spotToday}% of the cost to ${spotWithKerf}%. AWS can take those back, and their price and supply vary.`,
    commitmentsOf(state).length > 0 &&
      `Both figures are the bill as paid, with your commitments, which cost the same however few nodes run.${unused}`,
    method !== "replay" &&
      isSaving &&
      idle.length > 0 &&
      `Empty or already leaving at this moment: ${some(idle)}. Today's controller may remove those too.`,
    method !== "replay" && ending.length > 0 && `In neither figure, as they are shutting down: ${some(ending)}.`,
    working.length > 0 &&
      `In both figures, as they run Jobs whose end is not known: ${some(working)}. Only a log in which Jobs come and go can show what moving them would save.`,
    !isMoving &&
      (estimate.withKerf.figures.lostJobSeconds ?? 0) > 0 &&
      "Running Jobs were taken never to end, so they may lose less work, and the switch may take less time.",
    shut.length > 0 && `A disruption budget of zero keeps Kerf from removing nodes in NodePool ${few(shut)}.`,
    fixed.length > 0 && `In both figures, as your static pools or NodeClaims ask for them: ${some(fixed)}.`,
    method !== "none" && unmanaged.length > 0 && `In both figures, as Kerf would not manage them: ${some(unmanaged)}.`,
    unpriced.length > 0 && `No price is known for ${few(types)}, which leaves out ${counted(unpriced.length, "node")}.`,
    unread.length > 0 && `${few(unread)} could not be read, and may change the figures.`,
    untried > 0 && `There may be ${counted(untried, "more edit")} worth making. kerf waste lists all that holds nodes.`,
  ].filter((note) => typeof note === "string");
}
