import { LoaderCircle, ShieldAlert, ShieldCheck } from "lucide-react";
import { useVerification } from "../../api/queries.ts";
import { describeFailure, Notice } from "../../components/states.tsx";
import { plural, stamp } from "../../format.ts";

export function Chain() {
  const { data, error, isFetching, refetch } = useVerification();
  const again = (
    <button className="button" onClick={() => void refetch({ cancelRefetch: false })}>
      {isFetching ? "Verifying…" : "Verify again"}
    </button>
  );
  if (error)
    return (
      <Notice title="The chain could not be checked." actions={again}>
        {describeFailure(error).text}
      </Notice>
    );
  if (!data)
    return (
      <Notice tone="plain" icon={LoaderCircle} title="Verifying the chain." actions={again}>
        Every record is read. You can search meanwhile.
      </Notice>
    );
  const { ok, records, head, damage } = data;
  return ok ? (
    <Notice tone="good" icon={ShieldCheck} title="The chain verifies." actions={again}>
      {plural(records, "record")}
      {head && (
        <>
          , up to #{head.seq} at {stamp(Date.parse(head.at))}. Its hash is <code>{head.hash}</code>
        </>
      )}
    </Notice>
  ) : (
    <Notice tone="bad" icon={ShieldAlert} title="The chain is broken." actions={again}>
      {damage && `${damage.position}: ${damage.problem}. `}
      {head ? `It is sound up to record #${head.seq}.` : "No record is sound."} Keep a copy of the log as it is, and
      compare it with a backup or an export.
    </Notice>
  );
}
