import type { UseQueryResult } from "@tanstack/react-query";
import { Fragment } from "react";
import type { ClusterView } from "../../../schemas/api/cluster.ts";
import { partsOfWaste } from "../../../schemas/waste-terms.ts";
import type { Waste } from "../../../schemas/waste.ts";
import { Card } from "../../components/card.tsx";
import { Stat } from "../../components/figures.tsx";
import { When } from "../../components/moments.tsx";
import { Loaded } from "../../components/states.tsx";
import { dollars, percent, plural, share, UNKNOWN, wholeDollars } from "../../format.ts";

export function WasteStat({ query: { data, error } }: { query: UseQueryResult<Waste> }) {
  if (!data) return <Stat label="Waste" value={UNKNOWN} note={error ? "Not known" : "Trying a repack…"} />;
  const { waste, cost } = data;
  const note = `${wholeDollars(waste.perMonth)} a month (${percent(share(waste.perHour, cost.perHour) ?? 0)})`;
  return <Stat label="Waste" value={dollars(waste.perHour)} unit="/h" note={note} />;
}

/** A trial of a live cluster may be older than the rest of the page. */
export function AsOf({ waste, view }: { waste: Waste | undefined; view: ClusterView }) {
  if (!waste || waste.at === view.at) return null;
  return (
    <>
      , as of <When at={waste.at} near={view.at} />
    </>
  );
}

function Parts({ waste }: { waste: Waste }) {
  const parts = partsOfWaste(waste);
  return (
    <>
      {parts.length === 0 && <p className="muted">A trial repack, with every blocker lifted, saves nothing.</p>}
      {parts.length > 0 && (
        <dl className="facts">
          {parts.map(({ name, perMonth, words }) => (
            <Fragment key={name}>
              <dt className="figure">{wholeDollars(perMonth)}</dt>
              <dd>{words}</dd>
            </Fragment>
          ))}
        </dl>
      )}
      {waste.notes.length > 0 && (
        <details>
          <summary>{plural(waste.notes.length, "note")}</summary>
          <ul className="sentences muted">
            {waste.notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}

export function WasteParts({ query, view }: { query: UseQueryResult<Waste>; view: ClusterView }) {
  const note = (
    <>
      A month
      <AsOf waste={query.data} view={view} />
    </>
  );
  return (
    <Card title="Waste" note={note}>
      <Loaded query={query} what="the waste">
        {(waste) => <Parts waste={waste} />}
      </Loaded>
    </Card>
  );
}
