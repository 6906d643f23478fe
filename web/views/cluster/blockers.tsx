import { CircleAlert, CircleCheck, Clock, Wrench } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import type { Waste } from "../../../schemas/waste.ts";
import { parseWorkload, workloadPath, type WorkloadName } from "../../../schemas/workload-name.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Meter } from "../../components/figures.tsx";
import { NodeLinks } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { count, share, span, wholeDollars, words } from "../../format.ts";
import { WorkloadLink } from "../story/links.tsx";
import { blockerRows, type BlockerRow } from "./blocker-rows.ts";
import { AsOf } from "./waste.tsx";

/** A blocker may itself be named for a workload, whose pods need not be there just now. */
function workloadsOf({ name, workloads = [] }: BlockerRow): WorkloadName[] {
  const named = parseWorkload(name);
  return named?.namespace === undefined ? workloads : [{ ...named, namespace: named.namespace }];
}

function Blocker({ row, most, poolOf }: { row: BlockerRow; most: number; poolOf: ReadonlyMap<string, string> }) {
  const paths = usePaths();
  const { kind, name, message, remedy, nodes, saving } = row;
  const pools = [...new Set(nodes.map((node) => poolOf.get(node) ?? ""))].filter(Boolean);
  return (
    <li className="tight blocker">
      <div className="spread">
        <h3>
          {name} {!name.toLowerCase().includes(kind.toLowerCase()) && <Badge label={words(kind)} />}
        </h3>
        {saving && (
          <strong className="figure">
            {saving.isEstimate && "~"}
            {wholeDollars(saving.perMonth)}
            <span className="unit">/mo</span>
          </strong>
        )}
      </div>
      {saving && <Meter share={share(saving.perMonth, most)} />}
      <p className="muted">{message}</p>
      {remedy && (
        <p className="remedy">
          <Wrench role="img" aria-label="Remedy" />
          {remedy}
        </p>
      )}
      <NodeLinks names={nodes}>
        {pools.map((pool) => (
          <Link key={pool} to={paths.pool(pool)}>
            Pool {pool}
          </Link>
        ))}
        {workloadsOf(row).map((workload) => (
          <WorkloadLink key={workloadPath(workload)} workload={workload}>
            {`${workload.kind} ${workload.name}`}
          </WorkloadLink>
        ))}
      </NodeLinks>
    </li>
  );
}

export function Blockers({ view, waste }: { view: ClusterView; waste: Waste | undefined }) {
  const { blockers, pools } = view;
  const rows = useMemo(() => blockerRows(blockers, waste), [blockers, waste]);
  const poolOf = useMemo(
    () =>
      new Map(
        pools.flatMap((pool) => pool.zones.flatMap(({ nodes }) => nodes.map(({ name }) => [name, pool.name] as const))),
      ),
    [pools],
  );
  const note = waste && (
    <>
      By what lifting each saves
      <AsOf waste={waste} view={view} />
    </>
  );
  return (
    <Card title="Blockers" anchor="blockers" note={note} flush>
      {rows.length === 0 && (
        <Placeholder tone="good" icon={CircleCheck} title="Nothing is blocked">
          No PDB, budget or clock holds a node. Open a node to see why it is needed.
        </Placeholder>
      )}
      <List rows={rows} first={5}>
        {(row) => (
          <Blocker key={`${row.kind} ${row.name}`} row={row} most={rows[0]?.saving?.perMonth ?? 0} poolOf={poolOf} />
        )}
      </List>
    </Card>
  );
}

export function PendingPods({ view: { pendingPods, pendingPodCount, at, recorded } }: { view: ClusterView }) {
  const paths = usePaths();
  const note = pendingPodCount > pendingPods.length && `The first ${pendingPods.length} of ${count(pendingPodCount)}`;
  return (
    <Card title="Pending pods" note={note} flush>
      {pendingPods.length === 0 && (
        <Placeholder tone="good" icon={CircleCheck} title="Every pod has a node">
          {recorded ? "Rewind to look at an earlier wait." : "The dump holds none that waits."}
        </Placeholder>
      )}
      <List rows={pendingPods} first={4}>
        {({ name, since, message, stuck }) => (
          <li key={name} className="tight">
            <div className="spread">
              <Link className="clip" to={paths.pod(name)} title={name}>
                {name}
              </Link>
              <Badge tone={stuck ? "bad" : "plain"} icon={stuck ? CircleAlert : Clock}>
                {stuck ? "Stuck" : "Waiting"} {since && span(Date.parse(at) - Date.parse(since))}
              </Badge>
            </div>
            <p className="muted">{message}</p>
          </li>
        )}
      </List>
    </Card>
  );
}
