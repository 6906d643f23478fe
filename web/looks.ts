import {
  ArrowDownToLine,
  Check,
  CircleCheck,
  CircleX,
  Clock,
  Merge,
  HeartPulse,
  Hourglass,
  Lightbulb,
  LoaderCircle,
  Lock,
  LogOut,
  PowerOff,
  RefreshCw,
  Rocket,
  Trash2,
  Zap,
  Radio,
  WifiOff,
  FileText,
} from "lucide-react";
import type { NodeTile } from "../schemas/api/cluster.ts";
import type { DecisionView } from "../schemas/api/explanations.ts";
import type { ClusterStatus } from "../schemas/fleet/status.ts";
import { isBlock, isIll } from "../schemas/reasons/bearings.ts";
import type { Look } from "./components/badge.tsx";
import { words } from "./format.ts";

/** What the map tells apart. */
export const STANDINGS = {
  sick: { tone: "bad", icon: HeartPulse, label: "Sick" },
  blocked: { tone: "warn", icon: Lock, label: "Blocked" },
  leaving: { tone: "past", icon: LogOut, label: "Leaving" },
  waiting: { tone: "accent", icon: Clock, label: "Waiting" },
  launching: { tone: "good", icon: Rocket, label: "Launching" },
  kept: { tone: "plain", icon: Check, label: "Kept" },
} as const satisfies Record<string, Look>;
export type Standing = keyof typeof STANDINGS;

export function standingOf({
  phase,
  verdict,
  reason,
}: Partial<Pick<NodeTile, "phase" | "verdict" | "reason">>): Standing {
  if (phase === "sick" || isIll(reason)) return "sick";
  if (phase === "leaving" || verdict === "remove") return "leaving";
  if (phase === "launching" || reason === "NotInitialized") return "launching";
  if (isBlock(reason)) return "blocked";
  return verdict === "wait" ? "waiting" : "kept";
}

const DISRUPTIONS = new Map<string, Omit<Look, "label">>(
  Object.entries({
    Underutilized: { tone: "good", icon: Merge },
    Empty: { tone: "good", icon: Trash2 },
    Unused: { tone: "good", icon: Trash2 },
    ScaledDown: { tone: "good", icon: Trash2 },
    Drifted: { tone: "accent", icon: RefreshCw },
    Expired: { tone: "accent", icon: Hourglass },
    Provisioning: { tone: "accent", icon: Rocket },
    Unhealthy: { tone: "bad", icon: HeartPulse },
    Interrupted: { tone: "warn", icon: Zap },
  } as const),
);

export const lookOfDisruption = (reason: string): Look => ({
  ...(DISRUPTIONS.get(reason) ?? { tone: "plain", icon: ArrowDownToLine }),
  label: words(reason),
});

export const DECISION_STATUSES = {
  advice: { tone: "plain", icon: Lightbulb, label: "Advice only" },
  running: { tone: "accent", icon: LoaderCircle, label: "Under way" },
  done: { tone: "good", icon: CircleCheck, label: "Done" },
  abandoned: { tone: "warn", icon: CircleX, label: "Abandoned" },
} as const satisfies Record<DecisionView["status"], Look>;

export const EXTERNAL_END: Look = { tone: "warn", icon: PowerOff, label: "External termination" };

export const FRESHNESS = {
  live: { tone: "good", icon: Radio, label: "Live" },
  silent: { tone: "warn", icon: WifiOff, label: "Silent" },
  recorded: { tone: "plain", icon: FileText, label: "Recorded" },
  unreadable: { tone: "bad", icon: CircleX, label: "Unreadable" },
} as const satisfies Record<ClusterStatus["freshness"], Look>;
