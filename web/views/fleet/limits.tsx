import { Gauge } from "lucide-react";
import type { PolicyStatus } from "../../../schemas/fleet/status.ts";
import { Card } from "../../components/card.tsx";
import { Meter } from "../../components/figures.tsx";
import { Names } from "../../components/names.tsx";
import { Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { share } from "../../format.ts";

function Use({ use }: { use: PolicyStatus["limits"][number]["nodes"] }) {
  if (!use) return <span className="muted">No limit</span>;
  return (
    <div className="figure use">
      {use.inUse} of {use.allowed}
      <Meter share={share(use.inUse, use.allowed)} />
    </div>
  );
}

export function Limits({ policy }: { policy: PolicyStatus | undefined }) {
  return (
    <Card title="Limits" note="Under disruption at once" flush>
      {policy && policy.limits.length > 0 ? (
        <Table
          label="Limits"
          rows={policy.limits}
          keyOf={({ name }) => name}
          columns={[
            {
              name: "Limit",
              kind: "wrap",
              cell: ({ name, selector, selected, pending }) => (
                <>
                  {name} {selector && <code>{selector}</code>}
                  {selected === 0 && <p className="muted">Selects no managed cluster.</p>}
                  {pending.length > 0 && (
                    <p className="muted">
                      Does not yet bind <Names names={pending} first={3} />.
                    </p>
                  )}
                </>
              ),
            },
            { name: "Nodes", width: "24%", cell: ({ nodes }) => <Use use={nodes} /> },
            { name: "Clusters", width: "24%", cell: ({ clusters }) => <Use use={clusters} /> },
          ]}
        />
      ) : (
        <Placeholder icon={Gauge} title={policy ? "No limits" : "No fleet policy"}>
          Only each pool’s own budgets apply. Set limits across clusters with <code>kerf fleet apply</code>.
        </Placeholder>
      )}
    </Card>
  );
}
