import type { UseQueryResult } from "@tanstack/react-query";
import { Eye, FileText } from "lucide-react";
import { useState } from "react";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import type { Waste } from "../../../schemas/waste.ts";
import { useCluster, useWaste } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { PageHead } from "../../components/card.tsx";
import { CostStat, Stat, Stats } from "../../components/figures.tsx";
import { When } from "../../components/moments.tsx";
import { Loaded, Notice } from "../../components/states.tsx";
import { count, percent, plural, share, tenths, toCores, toGib } from "../../format.ts";
import { Alerts } from "./alerts.tsx";
import { Bill } from "./bill.tsx";
import { Blockers, PendingPods } from "./blockers.tsx";
import { Buffers } from "./buffers.tsx";
import { Decisions } from "./decisions.tsx";
import { History, RangePicker } from "./history.tsx";
import { NodeMap } from "./node-map.tsx";
import { Plan } from "./plan.tsx";
import { Surges } from "./surges.tsx";
import { Teams } from "./teams.tsx";
import { WasteParts, WasteStat } from "./waste.tsx";

function Figures({ view, waste }: { view: ClusterView; waste: UseQueryResult<Waste> }) {
  const { costPerHour, allocatable, requested, unpricedNodes } = view;
  const stuck = view.pendingPods.filter(({ stuck }) => stuck).length;
  const isCut = stuck === view.pendingPods.length && stuck < view.pendingPodCount;
  return (
    <Stats>
      <CostStat perHour={costPerHour} isEstimate={view.pricesEstimated} unpriced={unpricedNodes} />
      <WasteStat query={waste} />
      <Stat label="Nodes" value={count(view.nodeCount)} note={plural(view.podCount, "pod")} />
      <Stat
        label="CPU requested"
        value={percent(share(requested.cpuMillis, allocatable.cpuMillis))}
        note={`${tenths(toCores(requested.cpuMillis))} of ${tenths(toCores(allocatable.cpuMillis))} cores`}
      />
      <Stat
        label="Memory requested"
        value={percent(share(requested.memoryBytes, allocatable.memoryBytes))}
        note={`${tenths(toGib(requested.memoryBytes))} of ${tenths(toGib(allocatable.memoryBytes))} GiB`}
      />
      <Stat
        label="Pending pods"
        value={count(view.pendingPodCount)}
        tone={stuck > 0 ? "bad" : undefined}
        note={stuck > 0 ? `${isCut ? "At least " : ""}${count(stuck)} stuck` : "None stuck"}
      />
    </Stats>
  );
}

const WARNINGS_SHOWN = 3;

/** A dump with many unreadable objects has a warning for each. */
function Warnings({ warnings = [] }: { warnings: readonly string[] | undefined }) {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? warnings : warnings.slice(0, WARNINGS_SHOWN);
  const more = shown.length < warnings.length && (
    <button className="button" onClick={() => setWhole(true)}>
      Show {count(warnings.length - shown.length)} more
    </button>
  );
  return shown.map((warning) => (
    <Notice key={warning} title="Check the dump:" actions={warning === shown.at(-1) && more}>
      {warning}
    </Notice>
  ));
}

function Overview({ view }: { view: ClusterView }) {
  const waste = useWaste(view);
  const badges = (
    <>
      {!view.recorded && <Badge icon={FileText} label="Dump" />}
      {view.recorded && view.mode === "observe" && <Badge icon={Eye} label="Observing: decisions are advice" />}
    </>
  );
  return (
    <>
      <PageHead title={view.cluster} badges={badges}>
        {view.recorded && <RangePicker />}
      </PageHead>
      {view.lost.map(({ source, since, cause }) => (
        <Notice key={source} title={`Stale: the watch on ${source} is down.`}>
          Lost at <When at={since} near={view.at} /> ({cause}). Kerf disrupts nothing until it is back. Run{" "}
          <code>kerf doctor</code> against this cluster.
        </Notice>
      ))}
      {view.bill?.problems.map(({ name, message }) => (
        <Notice key={message} title={`Check commitment ${name}.`}>
          {message}.
        </Notice>
      ))}
      <Warnings warnings={view.warnings} />
      <Figures view={view} waste={waste} />
      <Alerts view={view} />
      {view.recorded && <History view={view} />}
      <div className="with-aside">
        <div className="stack">
          {view.plan && <Plan plan={view.plan} pools={view.pools} />}
          <NodeMap view={view} waste={waste.data} />
          {view.recorded && <Decisions view={view} />}
          <Teams view={view} />
        </div>
        <div className="stack">
          {view.bill && <Bill bill={view.bill} />}
          <WasteParts query={waste} view={view} />
          <Blockers view={view} waste={waste.data} />
          <Surges view={view} />
          <PendingPods view={view} />
          <Buffers view={view} />
        </div>
      </div>
    </>
  );
}

export function Cluster() {
  return (
    <Loaded query={useCluster()} what="the cluster">
      {(view) => <Overview view={view} />}
    </Loaded>
  );
}
