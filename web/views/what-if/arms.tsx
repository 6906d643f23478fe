import type { Point, Totals, WhatIf } from "../../../schemas/what-if.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { monthlyCostOf } from "../../../schemas/what-if-cost.ts";
import { useParam, useSetParams } from "../../address.ts";
import { TimeChart } from "../../charts/time-chart.tsx";
import { Card } from "../../components/card.tsx";
import { Segments } from "../../components/controls.tsx";
import { Sentences, Stat, Stats } from "../../components/figures.tsx";
import { Table } from "../../components/table.tsx";
import { count, decimal, dollars, dollarTick, signed, span, stamp, wholeDollars } from "../../format.ts";

const MEASURES = [
  {
    value: "cost",
    label: "Cost",
    of: ({ costPerHour }: Point) => costPerHour,
    format: (value: number) => `${dollars(value)}/h`,
    formatTick: dollarTick,
  },
  { value: "nodes", label: "Nodes", of: ({ nodes }: Point) => nodes, format: count, formatTick: decimal },
  {
    value: "pending",
    label: "Pending pods",
    of: ({ pendingPods }: Point) => pendingPods,
    format: count,
    formatTick: decimal,
  },
] as const;

const waiting = (seconds: number) => `${seconds < 0 ? "−" : ""}${span(Math.abs(seconds) * SECOND)}`;

const TOTALS: { name: string; key: keyof Totals; format: (value: number) => string }[] = [
  { name: "Spent over the period", key: "dollars", format: dollars },
  { name: "Of that, on unused commitment", key: "unusedCommitmentDollars", format: dollars },
  { name: "Cost an hour at the end", key: "costPerHourAtEnd", format: dollars },
  { name: "Mean nodes", key: "meanNodes", format: decimal },
  { name: "Most nodes", key: "peakNodes", format: count },
  { name: "Nodes at the end", key: "nodesAtEnd", format: count },
  { name: "Launches", key: "launches", format: count },
  { name: "Evictions", key: "evictions", format: count },
  { name: "Time that pods waited, summed", key: "pendingPodSeconds", format: waiting },
  { name: "Pods pending at the end", key: "pendingPodsAtEnd", format: count },
];

interface ChangeProps {
  label: string;
  from: number;
  by: number;
  format: (value: number) => string;
  unit?: string;
  note?: string;
}

/** A figure that does not change is shown itself, since a difference of 0 reads as none at all. */
function Change({ label, from, by, format, unit = "", note = "" }: ChangeProps) {
  if (by === 0) return <Stat label={label} value={format(from)} unit={`${unit}, unchanged`} note={note} />;
  return (
    <Stat
      label={label}
      value={signed(by, format)}
      unit={unit}
      tone={by < 0 ? "good" : "warn"}
      note={`From ${format(from)} to ${format(from + by)}${note && `. ${note}`}`}
    />
  );
}

function Differences({ whatIf }: { whatIf: WhatIf }) {
  const { baseline, difference, recorded, baselineError, pricesEstimated } = whatIf;
  const error = baselineError?.dollarsPercent;
  const cost = monthlyCostOf(whatIf);
  return (
    <Stats>
      <Change
        label={pricesEstimated ? "Cost, estimated" : "Cost"}
        {...cost}
        format={cost.by !== 0 && Math.abs(cost.by) < 10 ? dollars : wholeDollars}
        unit="/mo"
        note={recorded ? "At this period’s rate" : "By the end"}
      />
      <Change label="Evictions" from={baseline.evictions} by={difference.evictions} format={count} />
      <Change
        label="Time that pods waited"
        from={baseline.pendingPodSeconds}
        by={difference.pendingPodSeconds}
        format={waiting}
      />
      {typeof error === "number" && (
        <Stat label="Error of the baseline" value={`${signed(error, decimal)}%`} note="Of the recorded cost" />
      )}
    </Stats>
  );
}

export function Arms({ whatIf }: { whatIf: WhatIf }) {
  const [chosen, setParams] = [useParam("measure"), useSetParams()];
  const measure = MEASURES.find(({ value }) => value === chosen) ?? MEASURES[0];
  const { baseline, changed, recorded, difference, since, until } = whatIf;
  const arms = Object.entries({ ...(recorded && { Recorded: recorded }), Baseline: baseline, Changed: changed });
  return (
    <div className="stack">
      <Differences whatIf={whatIf} />
      <Card
        title="Both arms"
        note={`${stamp(Date.parse(since))} to ${stamp(Date.parse(until))}`}
        tools={
          <Segments
            label="Measure"
            options={MEASURES}
            value={measure.value}
            onChange={(measure) => setParams({ measure })}
          />
        }
      >
        <TimeChart
          key={measure.value}
          label={`${measure.label} in both arms`}
          height={240}
          timesMs={baseline.series.map(({ at }) => Date.parse(at))}
          lines={[
            { label: "Baseline", tone: "plain", dashed: true, values: baseline.series.map(measure.of) },
            { label: "Changed", tone: "accent", filled: true, values: changed.series.map(measure.of) },
          ]}
          format={measure.format}
          formatTick={measure.formatTick}
        />
        <Sentences title="What was changed" sentences={whatIf.changes} />
        <Sentences title="Bear in mind" sentences={whatIf.notes} />
      </Card>
      <Card title="Totals" flush>
        <Table
          label="Totals"
          rows={TOTALS.filter(({ key }) => baseline[key] !== undefined)}
          keyOf={({ key }) => key}
          columns={[
            { name: "Measure", cell: ({ name }) => name },
            ...arms.map(([name, arm]) => ({
              name,
              kind: "figure" as const,
              cell: ({ key, format }: (typeof TOTALS)[number]) => format(arm[key] ?? 0),
            })),
            {
              name: "Difference",
              kind: "figure",
              cell: ({ key, format }) =>
                difference[key] ? (
                  <strong>{signed(difference[key], format)}</strong>
                ) : (
                  <span className="muted">unchanged</span>
                ),
            },
          ]}
        />
      </Card>
    </div>
  );
}
