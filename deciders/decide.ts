import { isManaging, type State } from "../projections/state.ts";
import type { Command } from "../schemas/commands/index.ts";
import type { SearchNote } from "../schemas/repack.ts";
import { BudgetGate } from "./admit/budgets.ts";
import { liveKarpenter, staleness } from "./core/standstill.ts";
import { decideConsolidation } from "./methods/consolidation/index.ts";
import { decideEmptiness } from "./methods/emptiness.ts";
import { decideInterruptions } from "./methods/interruption.ts";
import { decideOrphans } from "./methods/orphans.ts";
import { judgeOutsiders } from "./methods/outsiders.ts";
import { adviseOnLaunches } from "./methods/overdue-claims.ts";
import { decideProvisioning } from "./methods/provisioning/index.ts";
import { decideRepairs } from "./methods/repair/index.ts";
import { decideRotation } from "./methods/rotation/index.ts";
import { poolStandings } from "./offers/standings.ts";
import { Pass, type Judgement } from "./pass.ts";
import { decideReports } from "./report/index.ts";
import { unlessAtRest } from "./rest.ts";
import { DEFAULT_PLAN_STEPS } from "./scheduling/plan-types.ts";
import { decideRoom } from "./workflows/drain/room.ts";
import { decideDrainStarts } from "./workflows/drain/timing.ts";
import { decideDriftStamps } from "./workflows/drift-stamps.ts";
import { decideLaunches } from "./workflows/launch/index.ts";
import { callOffInLifeboat, holdInLifeboat } from "./workflows/lifeboat.ts";
import { decideMarks } from "./workflows/marks.ts";
import { decideNodeClasses } from "./workflows/node-classes.ts";
import { decideRemovals } from "./workflows/removal/index.ts";
import { continueRepacks } from "./workflows/repacks.ts";
import { holdAll, standDown } from "./workflows/standstill.ts";

export interface Decided {
  commands: Command[];
  /** All of them, changed or not. */
  verdicts: readonly Judgement[];
  searches: SearchNote[];
  /** When to decide again if nothing is observed meanwhile. */
  wakeAtMs: number;
}

/** The concerns, most urgent first. */
function decideConcerns(pass: Pass): void {
  decideInterruptions(pass);
  decideRepairs(pass);
  callOffInLifeboat(pass);
  decideRemovals(pass);
  decideOrphans(pass);
  if (!isManaging(pass.state)) adviseOnLaunches(pass);
  const standings = poolStandings(pass);
  decideProvisioning(pass, standings);
  const gate = new BudgetGate(pass);
  continueRepacks(pass, gate);
  decideDrainStarts(pass);
  decideRoom(pass);
  if (isManaging(pass.state)) decideLaunches(pass);
  if (!holdInLifeboat(pass)) {
    decideRotation(pass, gate, standings);
    decideEmptiness(pass, gate);
    decideConsolidation(pass, gate, standings);
  }
  if (!isManaging(pass.state)) return;
  decideMarks(pass);
  decideNodeClasses(pass);
  decideDriftStamps(pass);
  decideReports(pass);
}

function makePass(state: State, steps: number): Decided {
  const pass = new Pass(state, steps);
  const karpenter = liveKarpenter(state);
  const stale = staleness(state);
  judgeOutsiders(pass);
  if (karpenter) standDown(pass, karpenter);
  else if (stale) holdAll(pass, stale);
  else decideConcerns(pass);
  return { commands: pass.commands, verdicts: pass.verdicts, searches: pass.searches, wakeAtMs: pass.wakeAtMs };
}

/** What to do, and why everything is as it is. The same state always gives the same answer. */
export const decide = (state: State, { steps = DEFAULT_PLAN_STEPS } = {}): Decided =>
  unlessAtRest(state, steps, () => makePass(state, steps));
