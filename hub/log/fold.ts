import { LogDamaged } from "../../log/log.ts";
import { Builder } from "../../projections/builder.ts";
import { assertNever, messageOf } from "../../schemas/errors.ts";
import { isOver } from "../../schemas/fleet/permit.ts";
import type { Change, HubCommand, Reported } from "../../schemas/fleet/records.ts";
import type { Baseline, Rollout, RolloutSpec } from "../../schemas/fleet/rollout.ts";
import type { LogRecord } from "../../schemas/records.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { entriesOf, TRAIL_KEPT } from "./audit.ts";
import { hasRisen, noteAcknowledgement, noteShares } from "./shares.ts";
import { emptyFleet, restoreChunk, type FleetState } from "./state.ts";

export const isUnfinished = ({ state }: Rollout): boolean => state === "running" || state === "halted";

function update<Row>(table: Map<string, Row>, key: string, change: (row: Row) => Partial<Row>): void {
  const row = table.get(key);
  if (row) table.set(key, { ...row, ...change(row) });
}

const entering = ({ seq, nowMs }: FleetState, phase: Rollout["phase"]) => ({ phase, phaseAtMs: nowMs, phaseSeq: seq });

export function newRollout(state: FleetState, spec: RolloutSpec, by: string): Rollout {
  const empty = { baselines: [], failures: [], forgiven: [], isSuperseded: false };
  const start = { by, startedAtMs: state.nowMs, state: "running", wave: 0 } as const;
  return { spec, ...start, ...entering(state, "rolling"), ...empty };
}

/** A class passes from the rollout that last pinned it to the new one. One that is left with none is dropped. */
function noteBaselines({ rollouts }: FleetState, name: string, added: Baseline[]): void {
  const keyOf = ({ cluster, nodeClass }: Baseline) => `${cluster} ${nodeClass}`;
  const taken = new Set(added.map(keyOf));
  for (const [other, rollout] of rollouts) {
    const baselines = rollout.baselines.filter((baseline) => !taken.has(keyOf(baseline)));
    if (other === name) rollouts.set(name, { ...rollout, baselines: [...baselines, ...added] });
    else if (baselines.length === rollout.baselines.length || isUnfinished(rollout)) continue;
    else if (baselines.length === 0) rollouts.delete(other);
    else rollouts.set(other, { ...rollout, baselines, isSuperseded: true });
  }
}

function forget(
  { members, permits, shares, bystanders, forgotten }: FleetState,
  cluster: string,
  heardAtMs: number,
): void {
  members.delete(cluster);
  shares.delete(cluster);
  bystanders.delete(cluster);
  const held = [...permits.values()].filter((permit) => permit.cluster === cluster);
  for (const { id } of held) permits.delete(id);
  forgotten.set(cluster, { heardAtMs, permits: [...(forgotten.get(cluster)?.permits ?? []), ...held] });
}

function act(state: FleetState, action: Change | HubCommand, by: string): unknown {
  const { members, permits, freezes, rollouts, seq, nowMs: atMs } = state;
  switch (action.kind) {
    case "ApplyPolicy":
      return (state.facts = { ...state.facts, policy: { ...action.policy, by, atMs } });
    case "Freeze":
      return freezes.set(action.freeze.id, {
        ...action.freeze,
        by,
        atMs,
        hasBegun: action.freeze.fromMs === undefined,
      });
    case "BeginFreeze":
      return update(freezes, action.freeze, () => ({ hasBegun: true }));
    case "EndFreeze":
      return freezes.delete(action.freeze);
    case "Thaw":
      return action.freezes.forEach((id) => freezes.delete(id));
    case "GrantPermit":
      permits.set(action.permit.id, action.permit);
      return update(members, action.permit.cluster, () => ({ queuedSeq: seq }));
    case "EndPermit":
    case "ReleasePermit":
      return permits.delete(action.permit);
    case "RefusePermits":
      return update(members, action.cluster, () => ({ refusal: action.refusal }));
    case "SetShares":
      return noteShares(state, action.cluster, action.shares);
    case "ForgetCluster":
      return forget(state, action.cluster, action.heardAtMs);
    case "StartRollout":
      return rollouts.set(action.spec.name, newRollout(state, action.spec, by));
    case "NoteBaselines":
      return noteBaselines(state, action.rollout, action.baselines);
    case "NoteFailures":
      return update(rollouts, action.rollout, ({ failures }) => ({ failures: [...failures, ...action.failures] }));
    case "AdvanceRollout":
      return update(rollouts, action.rollout, () => ({ wave: action.wave, ...entering(state, action.phase) }));
    case "CompleteRollout":
      return update(rollouts, action.rollout, () => ({ state: "completed" as const }));
    case "HaltRollout":
      return update(rollouts, action.rollout, () => ({ state: "halted" as const, because: action.because }));
    case "RollBackRollout":
      return update(rollouts, action.rollout, () => ({ state: "rolledBack" as const, because: action.because }));
    case "ResumeRollout":
      return update(rollouts, action.rollout, ({ failures }) => ({
        state: "running" as const,
        because: undefined,
        forgiven: failures.map(({ instanceId }) => instanceId),
        ...entering(state, "rolling"),
      }));
    case "UnpinRollout":
      return rollouts.delete(action.rollout);
    default:
      return assertNever(action);
  }
}

function noteReport(state: FleetState, reported: Reported): void {
  const { members, permits, forgotten, seq, nowMs } = state;
  const { report, hasLeft, ...member } = reported;
  const before = members.get(member.id);
  const queuedSeq = before && before.report.wanted > 0 ? before.queuedSeq : seq;
  const classes = report.classes ?? before?.report.classes ?? [];
  const roseAtMs = before && hasRisen(before.report, report) ? nowMs : before?.roseAtMs;
  members.set(member.id, { ...member, report: { ...report, classes }, queuedSeq, refusal: before?.refusal, roseAtMs });
  noteAcknowledgement(state, reported);
  // What a new manager used as an observer is kept for it until it has told its needs.
  if (!member.silent && report.commitments?.needs.length) state.bystanders.delete(member.id);
  // A forgotten cluster may come back in the middle of a drain.
  for (const permit of forgotten.get(member.id)?.permits ?? [])
    if (report.permits.some((held) => held.id === permit.id && !isOver(held))) permits.set(permit.id, permit);
  forgotten.delete(member.id);
}

/** While the hub was down or waiting for its log, it could not record which clusters were silent. */
function restartSoaks(state: FleetState): void {
  for (const [name, { state: now }] of state.rollouts)
    if (now === "running") update(state.rollouts, name, () => entering(state, "rolling"));
}

/** Takes decisions as recorded, so that an old log opens under new deciders. */
function foldFleetLog(state: FleetState, record: LogRecord): void {
  const { type, data } = record;
  const gapMs = record.atMs - state.nowMs;
  [state.seq, state.nowMs] = [record.seq, record.atMs];
  // A keyframe must change nothing, or a fold that starts from it would differ.
  if (type === "ClockStepped" || (gapMs > MINUTE && !type.startsWith("Keyframe"))) restartSoaks(state);
  if (type === "HubStarted") state.facts = { ...state.facts, fleet: data.fleet };
  if (type === "ClusterReported") noteReport(state, data);
  if (type === "FootprintReported") state.bystanders.set(data.id, data);
  if (type === "HubDecision") for (const command of data.commands) act(state, command, "");
  if (type === "FleetChanged") {
    act(state, data.change, data.by);
    if (data.change.kind !== "ForgetCluster") state.facts = { ...state.facts, isInCharge: true };
  }
  const entries = entriesOf(record, { permits: false });
  if (entries.length > 0)
    state.facts = { ...state.facts, trail: [...state.facts.trail, ...entries].slice(-TRAIL_KEPT) };
}

/** Folds a fleet log, or any suffix of one. */
export class FleetStateBuilder extends Builder<FleetState, LogRecord> {
  constructor() {
    super({ empty: emptyFleet, fold: foldFleetLog, restorerOf: (state) => (chunk) => restoreChunk(state, chunk) });
  }

  override take(record: LogRecord): readonly LogRecord[] {
    try {
      return super.take(record);
    } catch (error) {
      if (record.type !== "KeyframeChunk") throw error;
      const problem = `a keyframe's table ${record.data.table} is malformed: ${messageOf(error)}`;
      throw new LogDamaged(`record ${record.seq}`, problem);
    }
  }
}
