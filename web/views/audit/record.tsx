import { ArrowRight, FileSearch, Rewind, X } from "lucide-react";
import { Link } from "react-router";
import { usePaths, useSetParams } from "../../address.ts";
import { useRecord } from "../../api/queries.ts";
import { Card } from "../../components/card.tsx";
import { Loaded, Placeholder } from "../../components/states.tsx";
import { stamp } from "../../format.ts";

function Detail({ seq }: { seq: number }) {
  const paths = usePaths();
  return (
    <Loaded query={useRecord(seq)} what="the record">
      {({ at, type, summary, record, commandIds }) => (
        <>
          <div className="tight">
            <p className="muted figure">
              {type} · {stamp(Date.parse(at))}
            </p>
            <p className="clamp">{summary}</p>
          </div>
          <div className="row">
            <Link className="button" to={paths.overview({ at })}>
              <Rewind aria-hidden /> See the cluster then
            </Link>
            {commandIds.map((id) => (
              <Link key={id} className="button" to={paths.decision(id)}>
                Decision {id} <ArrowRight aria-hidden />
              </Link>
            ))}
          </div>
          <pre className="raw" tabIndex={0} role="group" aria-label="The record as JSON">
            {JSON.stringify(record, undefined, 2)}
          </pre>
        </>
      )}
    </Loaded>
  );
}

export function RecordCard({ seq }: { seq: number | undefined }) {
  const setParams = useSetParams();
  const close = seq !== undefined && (
    <button className="button quiet" aria-label="Close the record" onClick={() => setParams({ record: undefined })}>
      <X aria-hidden />
    </button>
  );
  return (
    <Card title={seq === undefined ? "Record" : `Record #${seq}`} tools={close}>
      {seq === undefined ? (
        <Placeholder icon={FileSearch} title="No record is open">
          Choose one by its number, to see it as the log holds it.
        </Placeholder>
      ) : (
        <Detail seq={seq} />
      )}
    </Card>
  );
}
