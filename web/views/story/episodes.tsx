import {
  ArrowDownToLine,
  ArrowRight,
  Check,
  CircleX,
  Clock,
  CopyPlus,
  HeartPulse,
  LogOut,
  Merge,
  RefreshCw,
  Trash2,
  Undo2,
  Unplug,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Episode } from "../../../schemas/accounts.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { usePaths } from "../../address.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { NodeLink, RewindLink } from "../../components/moments.tsx";
import { List } from "../../components/table.tsx";
import { count, plural, span } from "../../format.ts";
import { PodLink } from "./links.tsx";

const KINDS = {
  eviction: { tone: "past", icon: Merge, label: "Eviction" },
  surge: { tone: "good", icon: CopyPlus, label: "Surge" },
  interruption: { tone: "warn", icon: Zap, label: "Interruption" },
  repair: { tone: "bad", icon: HeartPulse, label: "Repair" },
  lost: { tone: "bad", icon: Unplug, label: "Node lost" },
  drain: { tone: "past", icon: LogOut, label: "Drain" },
  deletion: { tone: "plain", icon: Trash2, label: "Deletion" },
  failure: { tone: "bad", icon: CircleX, label: "Failure" },
  rollout: { tone: "plain", icon: RefreshCw, label: "Rollout" },
  "scale-down": { tone: "plain", icon: ArrowDownToLine, label: "Scale-down" },
  "steered-scale-down": { tone: "accent", icon: ArrowDownToLine, label: "Steered scale-down" },
  "surge-undone": { tone: "warn", icon: Undo2, label: "Surge undone" },
  finished: { tone: "plain", icon: Check, label: "Finished" },
  failed: { tone: "bad", icon: CircleX, label: "Failed" },
  deleted: { tone: "plain", icon: Trash2, label: "Deleted" },
  wait: { tone: "accent", icon: Clock, label: "Wait" },
} as const satisfies Record<Episode["kind"], Look>;

function Fate({ isWait, pod }: { isWait: boolean; pod: Episode["pods"][number] }) {
  const { name, from, to, seconds, ongoing } = pod;
  const took = seconds === undefined ? undefined : span(seconds * SECOND);
  const gap = seconds === 0 ? "no gap" : took && `ready after ${took}`;
  return (
    <li className="row small">
      <PodLink name={name} />
      {from && <NodeLink name={from} />}
      {to && <ArrowRight role="img" aria-label="to" />}
      {to && <NodeLink name={to} />}
      <span className="muted">{isWait ? `${took ?? ""}${ongoing ? " so far" : ""}` : gap}</span>
    </li>
  );
}

function Told({ episode, near }: { episode: Episode; near: string }) {
  const paths = usePaths();
  const { at, kind, message, commandId, podCount, pods, longestSeconds } = episode;
  const longest = kind === "wait" && longestSeconds !== undefined ? `, for up to ${span(longestSeconds * SECOND)}` : "";
  return (
    <li className="tight">
      <div className="row">
        <RewindLink at={at} near={near} />
        <Badge {...KINDS[kind]} />
        {commandId && <Link to={paths.decision(commandId)}>Decision</Link>}
      </div>
      <p>{message}</p>
      <details open={podCount <= 3}>
        <summary className="muted small">
          {plural(podCount, "pod")}
          {longest}
        </summary>
        <ul>
          {pods.map((pod, index) => (
            <Fate key={index} isWait={kind === "wait"} pod={pod} />
          ))}
          {podCount > pods.length && (
            <li className="muted small">
              And {count(podCount - pods.length)} more, which <code>kerf explain --all</code> lists.
            </li>
          )}
        </ul>
      </details>
    </li>
  );
}

interface EpisodesProps {
  title: string;
  episodes: readonly Episode[];
  at: string;
  /** Stands in for an empty list. Without it, such a card is left out. */
  children?: ReactNode;
}

export function Episodes({ title, episodes, at, children }: EpisodesProps) {
  if (episodes.length === 0 && !children) return null;
  return (
    <Card title={title} note={episodes.length > 1 && "Newest first"} flush>
      {episodes.length === 0 && children}
      <List rows={episodes.toReversed()} first={6}>
        {(episode, index) => <Told key={episodes.length - index} episode={episode} near={at} />}
      </List>
    </Card>
  );
}
