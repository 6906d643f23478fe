import { History, Server, Snowflake } from "lucide-react";
import type { ReactNode } from "react";
import type { ClusterStatus, FleetStatus } from "../../../schemas/fleet/status.ts";
import { listed } from "../../../schemas/values/text.ts";
import { useAt, useParam } from "../../address.ts";
import { MOST_REWOUND, usePastClusters } from "../../api/fleet.ts";
import { useLiveStatus } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, PageHead } from "../../components/card.tsx";
import { Stat, Stats } from "../../components/figures.tsx";
import { Filter } from "../../components/filter.tsx";
import { Problem } from "../../components/problem.tsx";
import { Loaded, Notice, Placeholder } from "../../components/states.tsx";
import { count, dollars, monthly, percent, plural, share } from "../../format.ts";
import { matcherOf } from "../../matcher.ts";
import { ClusterTable, labelsOf } from "./clusters.tsx";
import { Commitments } from "./commitments.tsx";
import { Freezes } from "./freezes.tsx";
import { Changes, Limits } from "./limits.tsx";
import { Rollouts } from "./rollouts.tsx";

type Summed =
  | "costPerHour"
  | "wastePerHour"
  | "nodes"
  | "pods"
  | "pendingPods"
  | "sickNodes"
  | "disruptions"
  | "launches"
  | "alerts";

/** `unshared` is the cost of commitments that no cluster holds. */
function Totals({ clusters, unshared }: { clusters: readonly ClusterStatus[]; unshared: number }) {
  const sum = (key: Summed) => clusters.reduce((total, cluster) => total + cluster[key], 0);
  const spread = (key: Summed) => {
    const affected = clusters.filter((cluster) => cluster[key] > 0);
    return affected.length > 1 ? `In ${affected.length} clusters` : affected[0] ? `In ${affected[0].name}` : "None";
  };
  const [cost, waste] = [sum("costPerHour") + unshared, sum("wastePerHour")];
  return (
    <Stats>
      <Stat
        label={clusters.some(({ pricesEstimated }) => pricesEstimated) ? "Cost, estimated" : "Cost"}
        value={dollars(cost)}
        unit="/h"
        note={`${monthly(cost)} a month`}
      />
      <Stat label="Waste" value={dollars(waste)} unit="/h" note={`${percent(share(waste, cost) ?? 0)} of the cost`} />
      <Stat
        label="Nodes"
        value={count(sum("nodes"))}
        note={`${plural(sum("pods"), "pod")} in ${plural(clusters.length, "cluster")}`}
      />
      <Stat label="Leaving" value={count(sum("disruptions"))} note={`${count(sum("launches"))} launching`} />
      <Stat label="Pending pods" value={count(sum("pendingPods"))} note={spread("pendingPods")} />
      <Stat
        label="Sick nodes"
        value={count(sum("sickNodes"))}
        tone={sum("sickNodes") > 0 ? "bad" : undefined}
        note={spread("sickNodes")}
      />
    </Stats>
  );
}

function Clusters({
  clusters,
  now,
  unshared = 0,
  children,
}: {
  clusters: readonly ClusterStatus[];
  now: string;
  unshared?: number;
  children?: ReactNode;
}) {
  const silent = clusters.filter(({ freshness }) => freshness === "silent").map(({ name }) => name);
  return (
    <>
      <Totals clusters={clusters} unshared={unshared} />
      {silent.length > 0 && (
        <Notice title="Stale.">
          The figures of {listed(silent.slice(0, 5), silent.length)} are the last that were heard. Check that Kerf runs
          there, and can reach its log.
        </Notice>
      )}
      {children}
      <Card title="Clusters" flush>
        {clusters.length > 0 ? (
          <ClusterTable clusters={clusters} now={now} />
        ) : (
          <Placeholder title="No cluster to show">Use fewer words in the filter, or try another moment.</Placeholder>
        )}
      </Card>
    </>
  );
}

function Past({ clusters, at, status }: { clusters: readonly ClusterStatus[]; at: string; status: FleetStatus }) {
  return (
    <Loaded query={usePastClusters(clusters.slice(0, MOST_REWOUND), at)} what="each cluster’s log">
      {(past) => (
        <>
          <Clusters clusters={past.clusters} now={status.at}>
            {clusters.length > MOST_REWOUND && (
              <Notice title={`Only ${MOST_REWOUND} of ${clusters.length} clusters are rewound.`}>
                Each is read from its own log. Filter for the ones that you want.
              </Notice>
            )}
            {past.missing.map(({ cluster, error }) => (
              <Notice key={cluster.id} tone="plain" icon={History} title={`${cluster.name} is left out.`}>
                {error.message}
              </Notice>
            ))}
          </Clusters>
          {status.hub.role !== "viewer" && (
            <>
              <Notice tone="past" icon={History} title="Rewound.">
                Go back to live to see and control freezes and rollouts. Their history is below.
              </Notice>
              <Changes at={past.clusters[0]?.heardAt ?? at} />
            </>
          )}
        </>
      )}
    </Loaded>
  );
}

function Present({ clusters, status }: { clusters: readonly ClusterStatus[]; status: FleetStatus }) {
  const { at, hub, freezes, rollouts, policy } = status;
  const commitments = policy?.commitments ?? [];
  const unshared = commitments.reduce((sum, { unsharedPerHour }) => sum + unsharedPerHour, 0);
  return (
    <>
      <Clusters clusters={clusters} now={at} unshared={clusters.length === status.clusters.length ? unshared : 0} />
      <Commitments commitments={commitments} />
      {hub.role === "standby" && (
        <Notice title="This hub is a standby.">It takes no changes. Open the hub that holds the fleet log.</Notice>
      )}
      {hub.role !== "viewer" && (
        <div className="halves">
          <div className="stack">
            <Rollouts rollouts={rollouts} at={at} />
            <Limits policy={policy} />
          </div>
          <div className="stack">
            <Freezes freezes={freezes} />
            <Changes at={at} />
          </div>
        </div>
      )}
    </>
  );
}

function Overview({ status }: { status: FleetStatus }) {
  const [at, matches] = [useAt(), matcherOf(useParam("q"))];
  const clusters = status.clusters.filter((cluster) =>
    matches([cluster.name, ...labelsOf(cluster)], { ...cluster.labels, "kerf.dev/cluster": cluster.name }),
  );
  const frozen = status.freezes.filter(({ state }) => state === "active").length;
  return (
    <>
      <PageHead
        title="Fleet"
        badges={
          frozen > 0 && !at && <Badge tone="accent" icon={Snowflake} label={`${plural(frozen, "freeze")} in force`} />
        }
      >
        {status.clusters.length > 1 && (
          <Filter aria-label="Filter clusters" placeholder="Name or label, such as env=prod" />
        )}
      </PageHead>
      {status.problems.map((problem) => (
        <Problem key={problem.message} {...problem} />
      ))}
      {status.clusters.length === 0 ? (
        <Placeholder icon={Server} title="No cluster has reported yet">
          Start <code>kerf run</code> with this hub’s log, or give <code>kerf serve</code> a log, an export or a dump.
          Clusters appear here by themselves, a large one after a while.
        </Placeholder>
      ) : at ? (
        <Past clusters={clusters} at={at} status={status} />
      ) : (
        <Present clusters={clusters} status={status} />
      )}
    </>
  );
}

export function Fleet() {
  return (
    <Loaded query={useLiveStatus()} what="the fleet">
      {(status) => <Overview status={status} />}
    </Loaded>
  );
}
