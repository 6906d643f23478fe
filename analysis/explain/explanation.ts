import { isEstimated, pricesAreEstimated } from "../../projections/cost.ts";
import type { State } from "../../projections/state.ts";
import type { Influence, PodAccount, PoolAccount, WorkloadAccount } from "../../schemas/accounts.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { gistOf, subjectKey, type Subject, type Verdict } from "../../schemas/verdicts.ts";
import type { WorkloadKind } from "../../schemas/workload-name.ts";
import { machineView, verdictView } from "../plan.ts";
import type { KarpenterAccount } from "./karpenter.ts";
import type { LaunchAccount } from "./launch.ts";
import type { MoveView, OwnerView } from "./moves.ts";
import type { PlanAccount } from "./repack.ts";
import type { healthView } from "./repair.ts";

export type Topic =
  | "launch"
  | "edit"
  | "clock"
  | "health"
  | "interruption"
  | "deletion"
  | "verdict"
  | "decision"
  | "eviction"
  | "termination"
  | "gone"
  | "karpenter"
  | "routine"
  | "other";

/** One link in a chain of causes. */
export interface Step {
  seq: number;
  at: string;
  /** `routine` is bookkeeping, such as a finalizer. `karpenter` is what Karpenter did or said. */
  topic: Topic;
  summary: string;
  commandId?: string;
  outcome?: { seq: number; result: string; summary: string; requestId?: string };
}

/** What `kerf explain -o json` prints. Every key is always there. */
export interface Explanation {
  kind: Subject["kind"] | WorkloadKind | "Command";
  name: string;
  at: string;
  gone: boolean;
  verdict: Verdict["verdict"] | undefined;
  reason: string | undefined;
  until: string | undefined;
  message: string;
  /** `recorded`: the log holds this verdict. `recomputed`: it was made just now. */
  basis: "recorded" | "recomputed" | undefined;
  /** The verdict that the log holds, which may be another. */
  recorded: (ReturnType<typeof verdictView> & { seq: number; at: string }) | undefined;
  notes: string[];
  /** What would change it. */
  remedies: string[];
  machine: (ReturnType<typeof machineView> & { node: string | undefined }) | undefined;
  /** Whether a price that it gives, or that its verdict rests on, may be an estimate. */
  pricesEstimated: boolean;
  health: ReturnType<typeof healthView>;
  removedBy: "kerf" | "external" | undefined;
  launches: LaunchAccount[];
  /** The plan that it is part of, or was last. */
  plan: PlanAccount | undefined;
  /** For a pending pod: why each pool cannot hold it. */
  nodePools: { name: string; reason: string; message: string }[];
  clockMoves: MoveView[];
  clockMovesByOwner: OwnerView[];
  /** The steps of `history` that led to where it is. */
  causes: Step[];
  history: Step[];
  /** Records that were not searched, so that `history` and `clockMoves` lack what they hold. */
  unread: { fromSeq: number; toSeq: number } | undefined;
  /** What Karpenter made of it, where it is Karpenter's. */
  karpenter: KarpenterAccount | undefined;
  influences: Influence[];
  /** Each is there for its own kind. */
  workload: WorkloadAccount | undefined;
  pod: PodAccount | undefined;
  pool: PoolAccount | undefined;
}

type Essentials = Pick<Explanation, "kind" | "name" | "message">;

export function explanation(state: State, { kind, name, ...known }: Essentials & Partial<Explanation>): Explanation {
  return {
    kind,
    name,
    at: formatTime(state.nowMs),
    gone: false,
    verdict: undefined,
    reason: undefined,
    until: undefined,
    basis: undefined,
    recorded: undefined,
    notes: [],
    remedies: [],
    machine: undefined,
    pricesEstimated: pricesAreEstimated(state) || (known.launches ?? []).some((each) => isEstimated(state.facts, each)),
    health: undefined,
    removedBy: undefined,
    launches: [],
    plan: undefined,
    nodePools: [],
    clockMoves: [],
    clockMovesByOwner: [],
    causes: [],
    history: [],
    unread: undefined,
    karpenter: undefined,
    influences: [],
    workload: undefined,
    pod: undefined,
    pool: undefined,
    ...known,
  };
}

/** A verdict that was made just now, beside the one that the log holds. */
export function judgementOf(state: State, subject: Subject, verdict: Verdict) {
  const held = state.verdicts.get(subjectKey(subject));
  const isRecorded = held !== undefined && gistOf(held.verdict) === gistOf(verdict);
  return {
    ...verdictView(verdict, state.nowMs),
    basis: isRecorded ? "recorded" : "recomputed",
    recorded: held && { seq: held.seq, at: formatTime(held.atMs), ...verdictView(held.verdict, state.nowMs) },
  } as const;
}
