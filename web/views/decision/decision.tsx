import { Rewind } from "lucide-react";
import { Link, useParams } from "react-router";
import type { DecisionView } from "../../../schemas/api/explanations.ts";
import { formatTime, SECOND } from "../../../schemas/values/time.ts";
import { usePaths } from "../../address.ts";
import { useDecision } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, PageHead } from "../../components/card.tsx";
import { Stat, Stats } from "../../components/figures.tsx";
import { RecordLink, When } from "../../components/moments.tsx";
import { Loaded } from "../../components/states.tsx";
import { List, Table } from "../../components/table.tsx";
import { count, dollars, monthly, percent, plural, span, stamp, UNKNOWN, words } from "../../format.ts";
import { DECISION_STATUSES, EXTERNAL_END, lookOfDisruption } from "../../looks.ts";
import { Bearings } from "./bearings.tsx";
import { Moves } from "./moves.tsx";
import { BeforeAndAfter } from "./nodes.tsx";

/** Those whose names alone would mislead. */
const LOSSES = new Map([
  ["SavesLess", "Saves no more"],
  ["Price", "No cheaper"],
  ["MinSaving", "Below the least saving"],
]);

function realisedNote(decision: DecisionView) {
  const { predictedSavingPerHour: predicted, realisedSavingPerHour: realised, status, external } = decision;
  if (external) return "It was not Kerf’s doing";
  if (realised !== undefined)
    return predicted ? `${percent(realised / predicted)} of the prediction` : `${monthly(realised)} a month`;
  return status === "running" ? "Known once it ends" : status === "advice" ? "Nothing was carried out" : "Not recorded";
}

function Figures({ decision }: { decision: DecisionView }) {
  const {
    predictedSavingPerHour: predicted,
    realisedSavingPerHour: realised,
    before,
    after,
    moves,
    at,
    endedAt,
  } = decision;
  const removed = before.filter(({ role }) => role === "removed").length;
  const launched = after.filter(({ role }) => role === "launched").length;
  const caveat = [...before, ...after].some(({ priceEstimated }) => priceEstimated) ? ", estimated" : "";
  return (
    <Stats>
      <Stat
        label={`Predicted saving${caveat}`}
        value={dollars(predicted)}
        unit={predicted === undefined ? undefined : "/h"}
        note={predicted === undefined ? "None was predicted" : `${monthly(predicted)} a month`}
      />
      <Stat
        label={`Realised saving${caveat}`}
        value={dollars(realised)}
        unit={realised === undefined ? undefined : "/h"}
        note={realisedNote(decision)}
      />
      <Stat
        label="Nodes"
        value={`${count(removed)} → ${count(launched)}`}
        note={
          decision.external ? `${count(removed)} lost` : `${count(removed)} to remove, ${count(launched)} to launch`
        }
      />
      <Stat
        label="Pods to move"
        value={count(moves.length)}
        note={
          decision.status === "advice"
            ? "Kerf moved none"
            : `${count(moves.filter(({ landedOn }) => landedOn).length)} seen to land`
        }
      />
      <Stat
        label="Took"
        value={endedAt ? span(Date.parse(endedAt) - Date.parse(at)) : UNKNOWN}
        note={`Decided ${stamp(Date.parse(at))}`}
      />
    </Stats>
  );
}

function Alternatives({ alternatives }: Pick<DecisionView, "alternatives">) {
  return (
    <Card title="What else was considered" flush>
      <Table
        label="Alternatives"
        rows={alternatives.map((alternative, index) => ({ ...alternative, index }))}
        keyOf={({ index }) => index}
        columns={[
          { name: "Plan", cell: ({ nodes, launches }) => `${plural(nodes, "node")} into ${launches} new` },
          { name: "Evictions", kind: "figure", cell: ({ evictions }) => count(evictions) },
          { name: "Saves an hour", kind: "figure", cell: ({ savingPerHour }) => dollars(savingPerHour) },
          { name: "Why it lost", cell: ({ lost }) => LOSSES.get(lost) ?? words(lost) },
        ]}
      />
    </Card>
  );
}

function Told({ decision }: { decision: DecisionView }) {
  const paths = usePaths();
  const { commandId, at, reason, status, external, message, evidence, bearings, alternatives, records } = decision;
  const hasWatched = external && status === "advice";
  const badges = (
    <>
      <Badge {...(external ? EXTERNAL_END : lookOfDisruption(reason))} />
      {!hasWatched && <Badge {...DECISION_STATUSES[status]} />}
    </>
  );
  return (
    <>
      <PageHead title={`Decision ${commandId}`} badges={badges}>
        <Link className="button" to={paths.overview({ at: formatTime(Date.parse(at) - SECOND) })}>
          <Rewind aria-hidden /> See the cluster just before
        </Link>
      </PageHead>
      <p className="lead">
        {external
          ? `An instance was stopped or terminated externally. ${hasWatched ? "Kerf only watched." : "Kerf only clears up after it."}`
          : message}
      </p>
      <Figures decision={decision} />
      <BeforeAndAfter decision={decision} />
      {evidence.length > 0 && (
        <Card title="Why" flush>
          <List className="sentences reasons" rows={evidence} first={4}>
            {(sentence, index) => <li key={index}>{sentence}</li>}
          </List>
        </Card>
      )}
      <Bearings bearings={bearings} />
      <div className="halves ragged">
        <div className="stack">
          <Moves decision={decision} />
          {alternatives.length > 0 && <Alternatives alternatives={alternatives} />}
        </div>
        <Card title="Records behind it" note="Oldest first" flush>
          <Table
            label="Records"
            rows={records}
            keyOf={({ seq, summary }) => `${seq} ${summary}`}
            columns={[
              { name: "Record", width: "1%", cell: ({ seq }) => <RecordLink seq={seq} /> },
              { name: "Time", width: "1%", cell: (record) => <When at={record.at} near={at} /> },
              { name: "What happened", kind: "wrap", cell: ({ summary }) => summary },
            ]}
          />
        </Card>
      </div>
    </>
  );
}

export function Decision() {
  const { command = "" } = useParams();
  return (
    <Loaded query={useDecision(command)} what="the decision">
      {(decision) => <Told decision={decision} />}
    </Loaded>
  );
}
