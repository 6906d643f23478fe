import { useParam } from "../../address.ts";
import { useWorkloads } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, PageHead } from "../../components/card.tsx";
import { Filter } from "../../components/filter.tsx";
import { Loaded, Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { count, monthly } from "../../format.ts";
import { WorkloadLink } from "./links.tsx";

export function WorkloadsPage() {
  const search = useParam("q");
  const query = useWorkloads(search);
  const { count: total = 0, workloads: listed = [] } = query.data ?? {};
  const note = total > listed.length ? `The dearest ${listed.length} of ${count(total)}` : "Dearest first";
  const tools = <Filter aria-label="Search workloads" placeholder="Name, namespace or kind" />;
  return (
    <>
      <PageHead title="Workloads" />
      <Card title="By what their requests cost" note={note} tools={tools} flush>
        <Loaded query={query} what="the workloads">
          {({ workloads }) =>
            workloads.length === 0 ? (
              <Placeholder title={search ? "No workload matches" : "No workloads at this moment"}>
                Rewind to find one that has gone. A StatefulSet, Job or CronJob is listed while it has pods.
              </Placeholder>
            ) : (
              <Table
                label="Workloads"
                rows={workloads}
                first={25}
                keyOf={({ kind, namespace, name }) => `${kind} ${namespace} ${name}`}
                columns={[
                  {
                    name: "Name",
                    cell: (workload) => (
                      <div className="row">
                        <WorkloadLink workload={workload} />
                        {workload.pendingPodCount > 0 && (
                          <Badge tone="warn" label={`${count(workload.pendingPodCount)} pending`} />
                        )}
                      </div>
                    ),
                  },
                  { name: "Namespace", cell: ({ namespace }) => namespace },
                  { name: "Kind", cell: ({ kind }) => kind },
                  { name: "Pods", kind: "figure", cell: ({ podCount }) => count(podCount) },
                  { name: "Nodes", kind: "figure", cell: ({ nodeCount }) => count(nodeCount) },
                  { name: "A month", kind: "figure", cell: ({ costPerHour }) => monthly(costPerHour) },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
