import { Link } from "react-router";
import type { CommitmentStatus } from "../../../schemas/fleet/status.ts";
import { Card } from "../../components/card.tsx";
import { Facts, Meter } from "../../components/figures.tsx";
import { Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { dollars, percent } from "../../format.ts";
import { pathsOf } from "../../paths.ts";

function Part({ part }: { part: number }) {
  return (
    <div className="figure use">
      {percent(part)}
      <Meter share={part} />
    </div>
  );
}

function Shares({ name, shares }: CommitmentStatus) {
  if (shares.length === 0)
    return (
      <Placeholder title="No cluster has reported a use for it">
        A cluster gets a share once it manages nodes, or has a pool, that this covers.
      </Placeholder>
    );
  return (
    <Table
      label={`Shares of ${name}`}
      rows={shares.toSorted((a, b) => a.cluster.localeCompare(b.cluster))}
      first={6}
      keyOf={({ cluster }) => cluster}
      columns={[
        {
          name: "Cluster",
          kind: "wrap",
          cell: ({ cluster, acknowledged, keptBack }) => (
            <>
              <Link to={pathsOf(cluster, undefined).overview()}>{cluster}</Link>{" "}
              {!acknowledged && <span className="muted">Not yet acknowledged</span>}
              {keptBack !== undefined && (
                <span className="muted">Takes no orders: {percent(keptBack)} is kept back</span>
              )}
            </>
          ),
        },
        { name: "Its share", width: "22%", cell: ({ share }) => <Part part={share} /> },
        { name: "Runs on demand", width: "22%", cell: ({ uses }) => <Part part={uses} /> },
        { name: "Could run", kind: "figure", cell: ({ couldUse }) => percent(couldUse) },
      ]}
    />
  );
}

/** One that has expired is shown as a problem instead. */
export function Commitments({ commitments }: { commitments: readonly CommitmentStatus[] }) {
  const active = commitments.filter(({ state }) => state === "active");
  if (active.length === 0) return null;
  return (
    <div className={active.length > 1 ? "halves" : undefined}>
      {active.map((commitment) => {
        const { name, covers, costPerHour, unusedPerHour, use, coverage, expiresAt } = commitment;
        return (
          <Card key={name} title={`Commitment ${name}`} note={covers} flush>
            <div className="card-body stack">
              <Facts
                facts={[
                  ["Use", `${percent(use)} of ${dollars(costPerHour)}/h`],
                  ["Unused", `${dollars(unusedPerHour)}/h`],
                  ["Coverage", `${percent(coverage)} of the on-demand usage that it applies to`],
                  ["Expires", expiresAt?.slice(0, 10)],
                ]}
              />
              {commitment.shares.length > 0 && (
                <p className="muted small">
                  Each cluster’s figures are parts of the whole commitment, and what it runs may be more than all of it.
                </p>
              )}
            </div>
            <Shares {...commitment} />
          </Card>
        );
      })}
    </div>
  );
}
