import type { ClusterView } from "../../../schemas/api/cluster.ts";
import type { CostGroup, Waste } from "../../../schemas/waste.ts";
import { useParam, useSetParams } from "../../address.ts";
import { useWaste } from "../../api/queries.ts";
import { Card } from "../../components/card.tsx";
import { Form, textOf } from "../../components/controls.tsx";
import { Names } from "../../components/names.tsx";
import { Loaded } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { count, wholeDollars } from "../../format.ts";
import { AsOf } from "./waste.tsx";

const FIRST_TEAMS = 8;

function Team({ group: { name, kind, causes } }: { group: CostGroup }) {
  return (
    <>
      {kind === "team" ? <strong>{name}</strong> : name}
      {causes.length > 0 && (
        <p className="muted small">
          <Names names={causes.map(({ title }) => title)} first={2} />
        </p>
      )}
    </>
  );
}

function Groups({ waste: { groups = [], cost, waste } }: { waste: Waste }) {
  // The rows that are no team are few and often the largest, so a long list must not hide them.
  const [others, teams] = [groups.filter(({ kind }) => kind !== "team"), groups.filter(({ kind }) => kind === "team")];
  return (
    <>
      <Table
        label="Cost and waste by team"
        rows={[...others, ...teams]}
        first={others.length + FIRST_TEAMS}
        keyOf={({ name }) => name}
        columns={[
          { name: "Team", kind: "wrap", cell: (group) => <Team group={group} /> },
          { name: "Pods", kind: "figure", cell: ({ pods }) => pods > 0 && count(pods) },
          { name: "Cost", kind: "figure", cell: ({ costPerMonth }) => wholeDollars(costPerMonth) },
          { name: "Waste", kind: "figure", cell: ({ wastePerMonth }) => wholeDollars(wastePerMonth) },
        ]}
      />
      <p className="map-caption muted small">
        In all, {wholeDollars(cost.perMonth)} of cost and {wholeDollars(waste.perMonth)} of waste. Cost is the price of
        what a team’s pods request. Waste is what its PDBs, annotations and Jobs keep running: mostly idle room.
      </p>
    </>
  );
}

export function Teams({ view }: { view: ClusterView }) {
  const [label, setParams] = [useParam("team"), useSetParams()];
  const query = useWaste(view, label);
  const note = (
    <>
      By {label === undefined ? "namespace" : `the label ${label}`}, a month
      <AsOf waste={query.data} view={view} />
    </>
  );
  const tools = (
    <Form key={label} className="row" onSend={(fields) => setParams({ team: textOf(fields, "label") }, { push: true })}>
      <input
        name="label"
        aria-label="The label that names a team"
        placeholder="A label, such as team"
        defaultValue={label}
        autoComplete="off"
        spellCheck={false}
      />
      <button className="button">Group</button>
    </Form>
  );
  return (
    <Card title="Teams" note={note} tools={tools} flush>
      <Loaded query={query} what="the teams">
        {(waste) => <Groups waste={waste} />}
      </Loaded>
    </Card>
  );
}
