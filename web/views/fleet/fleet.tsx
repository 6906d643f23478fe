import { History, Server, Snowflake } from "lucide-react";
import type { ReactNode } from "react";
import { UNDERUSE } from "../../../schemas/fleet/standing.ts";
import type { ClusterStatus, FleetStatus } from "../../../schemas/fleet/status.ts";
import { useAt, useParam } from "../../address.ts";
import { MOST_REWOUND, usePastClusters } from "../../api/fleet.ts";
import { useLiveStatus } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, PageHead } from "../../components/card.tsx";
import { Filter } from "../../components/filter.tsx";
import { Names } from "../../components/names.tsx";
import { Problem } from "../../components/problem.tsx";
import { Loaded, Notice, Placeholder } from "../../components/states.tsx";
import { plural } from "../../format.ts";
import { matcherOf } from "../../matcher.ts";
import { UnseenFailure } from "./change.tsx";
import { Changes } from "./changes.tsx";
import { ClusterTable, labelsOf } from "./clusters.tsx";
import { Commitments } from "./commitments.tsx";
import { Freezes } from "./freezes.tsx";
import { Limits } from "./limits.tsx";
import { Rollouts } from "./rollouts.tsx";
import { Totals } from "./totals.tsx";

function Clusters({
  clusters,
  now,
  bill,
  children,
}: {
  clusters: readonly ClusterStatus[];
  now: string;
  bill?: number;
  children?: ReactNode;
}) {
  const silent = clusters.filter(({ freshness }) => freshness === "silent").map(({ name }) => name);
  return (
    <>
      <Totals clusters={clusters} bill={bill} />
      {silent.length > 0 && (
        <Notice title="Stale.">
          The figures of <Names names={silent} /> are the last that were heard. Check that Kerf runs there, and can
          reach its log. Drop one that is gone with <code>kerf fleet forget</code>.
        </Notice>
      )}
      {children}
      <Card title="Clusters" note={`${UNDERUSE}: see a cluster’s waste.`} flush>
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
  const { at, hub, freezes, rollouts, policy, totals } = status;
  return (
    <>
      <Clusters
        clusters={clusters}
        now={at}
        bill={clusters.length === status.clusters.length ? totals.costPerHour : undefined}
      />
      <Commitments commitments={policy?.commitments ?? []} />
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
      <UnseenFailure />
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
