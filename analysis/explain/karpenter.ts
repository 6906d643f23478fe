import type { Foldable } from "../../projections/fold.ts";
import { isManaging } from "../../projections/state.ts";
import { POOL_STAMP } from "../../schemas/digests.ts";
import { isTrue } from "../../schemas/objects/common.ts";
import type { NodeClaim } from "../../schemas/objects/node-claim.ts";
import { own } from "../../schemas/values/scalars.ts";
import { formatDuration, formatTime, formatTimeNear } from "../../schemas/values/time.ts";
import type { Verdict } from "../../schemas/verdicts.ts";
import type { Moment } from "../source.ts";
import { summarizeVerdict } from "../summaries.ts";
import { optionalTime } from "../time.ts";

/** The conditions by which Karpenter tells what it means to do with a claim. */
const INTENTS = ["Consolidatable", "Drifted", "DisruptionReason", "Drained", "InstanceTerminating"];

interface Deed {
  seq: number;
  atMs: number;
  source: "Event" | "condition" | "lastPodEventTime" | "deletion";
  summary: string;
}

/** What Karpenter did and said about one thing, from its Events and from what it wrote on the NodeClaim. */
export class KarpenterTrail {
  /** Why it removed the machine, if it said. */
  removalReason?: string;
  readonly #deeds: Deed[] = [];
  #claim?: NodeClaim;

  /** Takes only records that are about the thing. While Kerf manages, a claim's status is not Karpenter's word. */
  add({ type, data, seq, atMs }: Foldable, isObserving: boolean): void {
    if (type === "KarpenterEventObserved") {
      const summary = `${data.reason}: ${data.message}`;
      // It says most things twice, of the Node and of the claim.
      const isEcho = (deed: Deed) =>
        Math.abs(deed.atMs - data.saidAtMs) < 2000 &&
        deed.summary.replace("NodeClaim", "Node") === summary.replace("NodeClaim", "Node");
      if (!this.#deeds.slice(-5).some(isEcho)) this.#deeds.push({ seq, atMs: data.saidAtMs, source: "Event", summary });
      if (data.reason === "DisruptionTerminating") this.removalReason ??= data.message.split(": ").at(-1);
    }
    if (type !== "NodeClaimObserved" || !isObserving || POOL_STAMP in data.annotations) return;
    const before = this.#claim;
    this.#claim = data;
    const note = (source: Deed["source"], whenMs: number | undefined, summary: string) =>
      this.#deeds.push({ seq, atMs: whenMs ?? atMs, source, summary });
    if (data.lastPodEventAtMs !== undefined && data.lastPodEventAtMs !== before?.lastPodEventAtMs)
      note("lastPodEventTime", data.lastPodEventAtMs, "lastPodEventTime moves");
    for (const intent of INTENTS) {
      const [was, is] = [isTrue(before?.conditions ?? {}, intent), isTrue(data.conditions, intent)];
      const { reason = intent, sinceMs } = own(data.conditions, intent) ?? {};
      if (is && !was) note("condition", sinceMs, `Marks it ${intent}${reason === intent ? "" : ` (${reason})`}`);
      if (was && !is) note("condition", undefined, `It is no longer ${intent}`);
      if (is && intent === "DisruptionReason") this.removalReason = reason;
      if (was && !is && intent === "DisruptionReason") this.removalReason = undefined;
    }
    if (data.deletedAtMs !== undefined && before?.deletedAtMs === undefined)
      note("deletion", data.deletedAtMs, "The NodeClaim is deleted");
  }

  /** Undefined where Karpenter has left no trace. `last` is Kerf's last verdict on a machine that has since gone. */
  accountOf({ state, isRecorded }: Moment, claim?: NodeClaim, last?: { verdict: Verdict; atMs: number }) {
    const theirs = claim && !isManaging(state) && !(POOL_STAMP in claim.annotations) ? claim : undefined;
    if (this.#deeds.length === 0 && !theirs) return undefined;
    const deeds = this.#deeds.toSorted((a, b) => a.atMs - b.atMs);
    const deletedAtMs = deeds.find(({ source }) => source === "deletion")?.atMs;
    return {
      stance: theirs && this.#stanceOn(theirs, state.nowMs),
      /** What Kerf would have done with a machine that is gone. */
      kerfWouldHave: last && theirs && contrast(last, deletedAtMs, state.nowMs),
      lastPodEventTime: optionalTime(theirs?.lastPodEventAtMs),
      conditions: Object.entries(theirs?.conditions ?? {}).map(([type, { status, reason, sinceMs }]) => ({
        type,
        status,
        reason,
        since: optionalTime(sinceMs),
      })),
      steps: deeds.map(({ seq, atMs, source, summary }) => ({
        seq: isRecorded ? seq : undefined,
        at: formatTime(atMs),
        source,
        summary,
      })),
    };
  }

  #stanceOn({ conditions, deletedAtMs, lastPodEventAtMs }: NodeClaim, nowMs: number): string {
    if (this.removalReason !== undefined) return `It disrupted the node as ${this.removalReason}.`;
    if (deletedAtMs !== undefined) return "The NodeClaim was deleted, and Karpenter gave no reason.";
    const since = (type: string) => {
      const sinceMs = own(conditions, type)?.sinceMs;
      return sinceMs === undefined ? "" : ` since ${formatTimeNear(sinceMs, nowMs)}`;
    };
    const marks = ["Drifted", "Consolidatable"]
      .filter((type) => isTrue(conditions, type))
      .map((type) => type + since(type));
    if (marks.length > 0) return `It has had the node marked ${marks.join(" and ")}, and has not removed it.`;
    return lastPodEventAtMs === undefined
      ? "It has not marked the node Consolidatable, and has seen no pod there."
      : `It has not marked the node Consolidatable. Its lastPodEventTime is ${formatTimeNear(lastPodEventAtMs, nowMs)}.`;
  }
}

function contrast(
  { verdict, atMs }: { verdict: Verdict; atMs: number },
  deletedAtMs: number | undefined,
  nowMs: number,
): string {
  const lead =
    deletedAtMs !== undefined && deletedAtMs > atMs
      ? `, ${formatDuration(deletedAtMs - atMs)} before the deletion`
      : "";
  return `Its last verdict, from ${formatTimeNear(atMs, nowMs)}${lead}, was ${summarizeVerdict(verdict, nowMs)}`;
}

export type KarpenterAccount = NonNullable<ReturnType<KarpenterTrail["accountOf"]>>;
