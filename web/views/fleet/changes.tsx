import type { ShownChange } from "../../../schemas/fleet/status.ts";
import { MOST_CHANGES, useChanges } from "../../api/fleet.ts";
import { Card } from "../../components/card.tsx";
import { When } from "../../components/moments.tsx";
import { Loaded, Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";

function What({ message, details }: ShownChange) {
  if (details.length === 0) return message;
  return (
    <details>
      <summary>{message}</summary>
      <ul className="sentences">
        {details.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ul>
    </details>
  );
}

/** The fleet log, up to `at`. */
export function Changes({ at }: { at: string }) {
  const query = useChanges();
  const isCut = (query.data?.changes.length ?? 0) >= MOST_CHANGES;
  return (
    <Card title="Who changed what" note={isCut ? `Of the newest ${MOST_CHANGES}` : "Newest first"} flush>
      <Loaded query={query} what="the fleet log">
        {({ changes }) => {
          const made = changes.filter((change) => Date.parse(change.at) <= Date.parse(at));
          return made.length === 0 ? (
            <Placeholder title="No change up to this moment">
              Freezes, rollouts and policies are listed here as they are made.
            </Placeholder>
          ) : (
            <Table
              label="Changes"
              rows={made}
              first={5}
              keyOf={({ seq, message }) => `${seq} ${message}`}
              columns={[
                { name: "Time", width: "1%", cell: (change) => <When at={change.at} near={at} /> },
                { name: "By", cell: ({ by }) => by },
                { name: "Change", kind: "wrap", cell: What },
              ]}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
