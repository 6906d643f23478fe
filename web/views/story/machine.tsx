import { CircleAlert, Lock } from "lucide-react";
import { Link } from "react-router";
import type { PodRow, Story } from "../../../schemas/api/explanations.ts";
import { usePaths } from "../../address.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Facts, Gauge } from "../../components/figures.tsx";
import { When } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { count, decimal, dollars, monthly, share, span, toCores, toGib } from "../../format.ts";
import { WorkloadLink } from "./links.tsx";

export function Machine({ machine, at }: { machine: NonNullable<Story["machine"]>; at: string }) {
  const paths = usePaths();
  const { allocatable, requested, nodePool, pricePerHour, paidPerHour, marginalPerHour } = machine;
  const since = (time: string | undefined) =>
    time && (
      <>
        <When at={time} near={at} /> <span className="muted">{span(Date.parse(at) - Date.parse(time))} before</span>
      </>
    );
  return (
    <Card title="Machine">
      {allocatable && requested && (
        <div className="tight">
          <Gauge label="CPU" share={share(requested.cpuMillis, allocatable.cpuMillis)} />
          <Gauge label="Mem" share={share(requested.memoryBytes, allocatable.memoryBytes)} />
        </div>
      )}
      <Facts
        facts={[
          ["Type", machine.instanceType && `${machine.instanceType} ${machine.capacityType ?? ""}`],
          [
            machine.priceEstimated ? "Price, estimated" : "Price",
            pricePerHour !== undefined && `${dollars(pricePerHour)} an hour, ${monthly(pricePerHour)} a month`,
          ],
          [
            "As paid",
            paidPerHour !== undefined &&
              `${dollars(paidPerHour)} an hour; removing it saves ${dollars(marginalPerHour)}`,
          ],
          [
            "Allocatable",
            allocatable &&
              `${decimal(toCores(allocatable.cpuMillis))} cores, ${decimal(toGib(allocatable.memoryBytes))} GiB`,
          ],
          ["NodePool", nodePool && <Link to={paths.pool(nodePool)}>{nodePool}</Link>],
          ["Zone", machine.zone],
          ["NodeClaim", machine.nodeClaim],
          ["Instance", machine.instanceId],
          ["Last pod event", since(machine.lastPodEventTime)],
          ["Unhealthy since", since(machine.unhealthySince)],
        ]}
      />
    </Card>
  );
}

export function Pods({ pods }: { pods: readonly PodRow[] }) {
  const paths = usePaths();
  return (
    <Card title="Pods" note={count(pods.length)} flush>
      {pods.length === 0 ? (
        <Placeholder title="No pod runs here">Rewind to see those that did.</Placeholder>
      ) : (
        <Table
          label="Pods"
          rows={pods}
          keyOf={({ name }) => name}
          columns={[
            {
              name: "Name",
              kind: "wrap",
              cell: ({ name, owner, workload, daemon, ready, doNotDisrupt }) => (
                <div className="row">
                  <Link to={paths.pod(name)} title={owner}>
                    {name}
                  </Link>
                  {workload && (
                    <span className="small">
                      <WorkloadLink workload={workload}>{workload.kind}</WorkloadLink>
                    </span>
                  )}
                  {daemon && <Badge label="Daemon" />}
                  {!ready && <Badge tone="bad" icon={CircleAlert} label="Not ready" />}
                  {doNotDisrupt && <Badge tone="warn" icon={Lock} label="Do not disrupt" />}
                </div>
              ),
            },
            { name: "Cores", kind: "figure", cell: ({ cpuMillis }) => decimal(toCores(cpuMillis)) },
            { name: "GiB", kind: "figure", cell: ({ memoryBytes }) => decimal(toGib(memoryBytes)) },
          ]}
        />
      )}
    </Card>
  );
}
