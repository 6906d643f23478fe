import { isManaging, type State } from "../projections/state.ts";
import type { Command } from "../schemas/commands/index.ts";
import { isEc2Class } from "../schemas/objects/node-pool.ts";
import type { SearchNote } from "../schemas/repack.ts";
import { keep, wait } from "../schemas/verdicts.ts";
import { BudgetGate } from "./budgets.ts";
import { decideConsolidation } from "./consolidation/index.ts";
import { decideRoom } from "./drain-room.ts";
import { decideDrainStarts } from "./drain-timing.ts";
import { decideDriftStamps } from "./drift/index.ts";
import { decideEmptiness } from "./emptiness.ts";
import { decideInterruptions } from "./interruption.ts";
import { adviseOnLaunches } from "./launches/deadlines.ts";
import { decideLaunches } from "./launches/index.ts";
import { callOffInLifeboat, holdInLifeboat } from "./lifeboat.ts";
import { clearMarks, decideMarks } from "./marks.ts";
import { decideNodeClasses } from "./node-classes.ts";
import { decideOrphans } from "./orphans.ts";
import { Pass, type Judgement } from "./pass.ts";
import { decideProvisioning } from "./provisioning/index.ts";
import { poolStandings } from "./provisioning/pools.ts";
import { canRollBack, decideRemovals, holdRemoval } from "./removal.ts";
import { abandonRepacks, continueRepacks } from "./repack/plans.ts";
import { decideRepairs } from "./repair.ts";
import { decideReports } from "./reporting.ts";
import { unlessAtRest } from "./rest.ts";
import { decideRotation } from "./rotation/index.ts";
import { DEFAULT_PLAN_STEPS } from "./scheduling/plan-types.ts";
import { foreignness, invalid, listedByMs, liveKarpenter, staleness, type HoldOf } from "./view.ts";

export interface Decided {
  commands: Command[];
  /** All of them, changed or not. */
  verdicts: readonly Judgement[];
  searches: SearchNote[];
  /** When to decide again if nothing is observed meanwhile. */
  wakeAtMs: number;
}

/** Names what Kerf cannot read, and what is not its to manage. */
function judgeOutsiders(pass: Pass): void {
  for (const rejected of pass.state.rejected.values()) {
    const { kind, key: name } = rejected;
    if (kind === "NodePool" || kind === "Pod") pass.judge({ kind, name }, keep(invalid(rejected)));
  }
  for (const { name, replicas, template } of pass.state.pools.values()) {
    const { kind, group } = template.nodeClassRef;
    const subject = { kind: "NodePool", name } as const;
    if (!isEc2Class(template.nodeClassRef))
      pass.judge(subject, keep({ kind: "NotManaged", cause: "ForeignClass", name: `${kind}.${group}` }));
    else if (replicas !== undefined) pass.judge(subject, keep({ kind: "NotManaged", cause: "StaticPool", name }));
  }
  for (const machine of pass.machines) {
    if (machine.node && !machine.instance) pass.reached(listedByMs(machine));
    const foreign = foreignness(machine);
    if (foreign) pass.judge(machine.subject, keep(foreign));
  }
}

function standDown(pass: Pass, karpenter: HoldOf<"KarpenterRunning">): void {
  for (const machine of pass.machines) {
    const { removal, subject } = machine;
    if (removal && !canRollBack(pass, machine, removal)) holdRemoval(pass, machine, removal, karpenter);
    else if (removal)
      pass.commands.push({ type: "RollBackRemoval", instanceId: removal.instanceId, because: karpenter });
    pass.judge(subject, keep(karpenter));
  }
  for (const { pod } of pass.state.waiting.values()) pass.judge({ kind: "Pod", name: pod }, keep(karpenter));
  abandonRepacks(pass, karpenter);
  clearMarks(pass);
}

function holdAll(pass: Pass, stale: HoldOf<"StaleView">): void {
  for (const machine of pass.machines) {
    if (machine.removal) holdRemoval(pass, machine, machine.removal, stale);
    else pass.judge(machine.subject, wait(stale));
  }
  for (const { pod } of pass.state.waiting.values()) pass.judge({ kind: "Pod", name: pod }, wait(stale));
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
