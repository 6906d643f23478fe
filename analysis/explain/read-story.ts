import type { Machine } from "../../projections/machines.ts";
import type { Repack } from "../../schemas/repack.ts";
import { HOUR, MINUTE } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { Identity } from "../directory.ts";
import { Sieve } from "../sift.ts";
import type { Moment } from "../source.ts";
import { MachineStory } from "./machine-story.ts";
import { PlanFinder } from "./repack.ts";

/** A claim is planned before it is made, and its time comes from another machine's clock. */
const BEFORE_CREATION_MS = HOUR;
const LAUNCH_MS = 15 * MINUTE;
/** An instance may take hours to shut down after its Node has gone. */
const AFTER_END_MS = 6 * HOUR;

export interface Reach {
  /** When the log first names a machine that is gone. */
  firstAtMs?: number;
  /** Of a machine that has long been there, read only its launch and about this many of the latest records. */
  recentRecords?: number;
}

export const planTest =
  ({ instanceId, claim }: Identity) =>
  ({ remove, launch }: Repack): boolean =>
    remove.some((each) => each.instanceId === instanceId) || launch.some((each) => each.claim === claim);

async function timeOfRecord(moment: Moment, seq: number): Promise<number> {
  for await (const records of moment.sift(new Sieve([], ["Tick"]), { afterSeq: seq }))
    for (const { atMs } of records) return atMs;
  return -Infinity;
}

/** `machine` and `verdict` are absent for one that is gone. `unread` is the stretch of the log that was passed over. */
export async function readStory(
  moment: Moment,
  identity: Identity,
  machine: Machine | undefined,
  verdict: Verdict | undefined,
  reach: Reach,
) {
  const { state } = moment;
  const hold = verdict?.progress?.hold ?? verdict?.reason;
  async function read(fromMs: number, untilMs = Infinity) {
    const story = new MachineStory(identity, hold?.kind === "PodDisruptionBudget" ? hold.pdbs : []);
    const plans = new PlanFinder(planTest(identity), story.sieve);
    const from = fromMs === -Infinity ? undefined : { keyframeAtMs: Math.min(fromMs, state.nowMs) };
    let firstSeq: number | undefined;
    let lastSeq = 0;
    for await (const records of moment.sift(story.sieve, from)) {
      for (const record of records) {
        story.sieve.isDone =
          record.atMs > untilMs ||
          (!machine && !plans.isRunning && record.atMs > (story.gone?.atMs ?? Infinity) + AFTER_END_MS);
        if (story.sieve.isDone) break;
        [firstSeq, lastSeq] = [firstSeq ?? record.seq, record.seq];
        story.add(record);
        plans.add(record);
      }
    }
    return { story, plan: plans.account, firstSeq: firstSeq ?? 0, lastSeq };
  }

  const createdAtMs = machine?.claim?.createdAtMs ?? machine?.node?.createdAtMs ?? reach.firstAtMs ?? -Infinity;
  const { recentRecords = Infinity } = reach;
  // The edit that drifted a node may be of any age.
  const mayShorten =
    machine &&
    moment.isRecorded &&
    state.seq > recentRecords &&
    ![verdict?.reason.kind, verdict?.due?.kind].includes("Drifted");
  const recentMs = mayShorten ? await timeOfRecord(moment, state.seq - recentRecords) : -Infinity;
  if (recentMs <= createdAtMs + LAUNCH_MS)
    return { ...(await read(createdAtMs - BEFORE_CREATION_MS)), unread: undefined };

  const late = await read(recentMs);
  const early = await read(createdAtMs - BEFORE_CREATION_MS, createdAtMs + LAUNCH_MS);
  if (late.firstSeq <= early.lastSeq + 1)
    return { ...(await read(createdAtMs - BEFORE_CREATION_MS)), unread: undefined };
  late.story.launch ??= early.story.launch;
  late.story.launchedBy ??= early.story.launchedBy;
  late.story.trail.steps.unshift(...early.story.trail.steps);
  return { ...late, plan: late.plan ?? early.plan, unread: { fromSeq: early.lastSeq + 1, toSeq: late.firstSeq - 1 } };
}
