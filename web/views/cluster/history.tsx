import type { ClusterView, Series, SeriesPoint } from "../../../schemas/api/cluster.ts";
import { formatTime, HOUR } from "../../../schemas/values/time.ts";
import { useAt, useClusterId, useParam, useRewind, useSetParams } from "../../address.ts";
import { useSeries } from "../../api/queries.ts";
import { TimeChart } from "../../charts/time-chart.tsx";
import { Card } from "../../components/card.tsx";
import { Segments } from "../../components/controls.tsx";
import { Loaded, Placeholder, StillReading } from "../../components/states.tsx";
import { dollars, dollarTick, rough, toCores, toGib } from "../../format.ts";
import { lookOfDisruption } from "../../looks.ts";
import { pathsOf } from "../../paths.ts";

const RANGES = [
  { value: "1h", label: "1h", hours: 1 },
  { value: "6h", label: "6h", hours: 6 },
  { value: "24h", label: "24h", hours: 24 },
  { value: "7d", label: "7d", hours: 168 },
  { value: "all", label: "All", hours: undefined },
] as const;

function useRange() {
  const name = useParam("range");
  return RANGES.find(({ value }) => value === name) ?? RANGES[2];
}

export function RangePicker() {
  const setParams = useSetParams();
  return (
    <Segments
      label="Range of the charts"
      options={RANGES}
      value={useRange().value}
      onChange={(range) => setParams({ range })}
    />
  );
}

/** The chosen range up to the log's end, or around the moment on show once that is further back. */
export function useHistory({ at, span }: ClusterView) {
  const { hours } = useRange();
  const [atMs, rangeMs] = [Date.parse(at), (hours ?? Infinity) * HOUR];
  const isRecent = atMs >= Date.parse(span.last) - rangeMs;
  return useSeries(
    isRecent
      ? { since: hours && `-${hours}h` }
      : { since: formatTime(atMs - rangeMs / 2), until: formatTime(atMs + rangeMs / 2) },
  );
}

const RESOURCES = [
  { value: "cpu", label: "CPU", unit: "cores", of: ({ cpuMillis }: SeriesPoint["requested"]) => toCores(cpuMillis) },
  {
    value: "memory",
    label: "Memory",
    unit: "GiB",
    of: ({ memoryBytes }: SeriesPoint["requested"]) => toGib(memoryBytes),
  },
] as const;

function Charts({ series: { points, disruptions, partial }, view }: { series: Series; view: ClusterView }) {
  const [cluster, at, rewind, setParams] = [useClusterId(), useAt(), useRewind(), useSetParams()];
  const resource = RESOURCES[useParam("resource") === "memory" ? 1 : 0];
  if (points.length < 2)
    return (
      <div className="card">
        {partial ? (
          <StillReading alone />
        ) : (
          <Placeholder title="No history in this range">
            Choose a longer one, or come back once Kerf has recorded more.
          </Placeholder>
        )}
      </div>
    );
  const marks = disruptions.map((mark) => ({
    ...lookOfDisruption(mark.reason),
    id: mark.commandId,
    atMs: Date.parse(mark.at),
    label: mark.summary,
    // A decision that is still to come cannot be seen from the moment on show.
    to: pathsOf(cluster, Date.parse(mark.at) > Date.parse(view.at) ? undefined : at).decision(mark.commandId),
  }));
  const shared = {
    timesMs: points.map(({ at }) => Date.parse(at)),
    atMs: at ? Date.parse(view.at) : undefined,
    onPick: rewind,
    marks,
  };
  return (
    <>
      {partial && <StillReading />}
      <div className="halves">
        <Card title="Cost" note="Click the chart to rewind, or a mark for its decision">
          <TimeChart
            {...shared}
            label="Cost over time"
            lines={[
              {
                label: "Dollars an hour",
                tone: "accent",
                filled: true,
                values: points.map(({ costPerHour }) => costPerHour),
              },
            ]}
            format={dollars}
            formatTick={dollarTick}
          />
        </Card>
        <Card
          title="Capacity against requests"
          tools={
            <Segments
              label="Resource"
              options={RESOURCES}
              value={resource.value}
              onChange={(resource) => setParams({ resource })}
            />
          }
        >
          <TimeChart
            {...shared}
            label="Capacity and requests over time"
            lines={[
              {
                label: "Capacity",
                tone: "plain",
                dashed: true,
                values: points.map(({ allocatable }) => resource.of(allocatable)),
              },
              {
                label: "Requested",
                tone: "accent",
                filled: true,
                values: points.map(({ requested }) => resource.of(requested)),
              },
            ]}
            format={(value) => `${rough(value)} ${resource.unit}`}
            formatTick={rough}
          />
        </Card>
      </div>
    </>
  );
}

export function History({ view }: { view: ClusterView }) {
  return (
    <div className="history stack">
      <Loaded query={useHistory(view)} what="its history">
        {(series) => <Charts series={series} view={view} />}
      </Loaded>
    </div>
  );
}
