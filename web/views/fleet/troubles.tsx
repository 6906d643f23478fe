import { Bell, Check, CircleHelp, Clock, HeartPulse, Lock, LogOut, TriangleAlert } from "lucide-react";
import { Link } from "react-router";
import type { ClusterStatus } from "../../../schemas/fleet/status.ts";
import { useAt } from "../../address.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { PROBLEM_TITLES } from "../../components/problem.tsx";
import { count, plural } from "../../format.ts";
import { pathsOf } from "../../paths.ts";

/** `only` is the filter of the cluster's map that shows it. */
type Trouble = Look & { only?: string };

function problemsOf({ problems }: ClusterStatus): Trouble[] {
  const kinds = new Set(problems.map(({ kind }) => kind).filter((kind) => kind !== "Silent"));
  return [...kinds].map((kind) => ({ tone: "bad", icon: TriangleAlert, label: PROBLEM_TITLES[kind] }));
}

/** Gravest first. */
function countsOf(cluster: ClusterStatus): Trouble[] {
  const { sickNodes, alerts, blockedNodes, unpricedNodes, pendingPods, disruptions } = cluster;
  const counted = [
    [sickNodes, { tone: "bad", icon: HeartPulse, label: `${count(sickNodes)} sick`, only: "sick" }],
    [alerts, { tone: "bad", icon: Bell, label: plural(alerts, "alert") }],
    [blockedNodes, { tone: "warn", icon: Lock, label: `${count(blockedNodes)} blocked`, only: "blocked" }],
    [unpricedNodes, { tone: "warn", icon: CircleHelp, label: `${count(unpricedNodes)} unpriced` }],
    [pendingPods, { tone: "accent", icon: Clock, label: `${count(pendingPods)} pending` }],
    [disruptions, { tone: "past", icon: LogOut, label: `${count(disruptions)} leaving`, only: "leaving" }],
  ] as const;
  return counted.flatMap(([amount, look]) => (amount > 0 ? look : []));
}

/** `isOld`: its figures are only the last that were heard. */
export function Troubles({ cluster, isOld }: { cluster: ClusterStatus; isOld: boolean }) {
  const paths = pathsOf(cluster.id, useAt());
  const counts = countsOf(cluster);
  const unknown: Trouble = { tone: "warn", icon: CircleHelp, label: "Unknown" };
  const troubles = [...problemsOf(cluster), ...(isOld ? [unknown] : counts)];
  if (troubles.length === 0)
    return (
      <span className="muted">
        <Check aria-hidden /> None
      </span>
    );
  return (
    <>
      <div className="row troubles">
        {troubles.map(({ only, ...look }) => (
          <Link key={look.label} to={paths.overview({ only })}>
            <Badge {...look} />
          </Link>
        ))}
      </div>
      {isOld && counts.length > 0 && (
        <div className="muted small">Was: {counts.map(({ label }) => label).join(", ")}</div>
      )}
    </>
  );
}
