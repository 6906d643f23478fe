import { FlaskConical, LoaderCircle } from "lucide-react";
import { useRef } from "react";
import { useSetParams } from "../../address.ts";
import { useCluster, useSession, useSettings, useWhatIf } from "../../api/queries.ts";
import { Card, PageHead } from "../../components/card.tsx";
import { Failure, Loaded, Placeholder } from "../../components/states.tsx";
import { Arms } from "./arms.tsx";
import { TrialForm } from "./form.tsx";
import { useTrial } from "./trial.ts";

function Outcome() {
  const { trial, isAsked } = useTrial();
  const { data, error, refetch, isFetching } = useWhatIf(trial, isAsked);
  const setParams = useSetParams();
  const limitSeconds = useSession().data?.limits.whatIfSeconds;
  if (data) return <Arms whatIf={data} />;
  const cancel = (
    <button className="button" onClick={() => setParams({ run: "no" })}>
      Cancel
    </button>
  );
  return (
    <div className="card awaited" role="status">
      {!isAsked && (
        <Placeholder icon={FlaskConical} title="Change a setting, then run it">
          Kerf simulates this cluster’s workload twice, as things are and with your change, and draws both. Nothing in
          the cluster changes.
        </Placeholder>
      )}
      {isFetching && (
        <Placeholder icon={LoaderCircle} title="Playing both arms" actions={cancel}>
          A shorter period is quicker.{" "}
          {limitSeconds !== undefined && `The server gives up after ${limitSeconds} seconds.`}
        </Placeholder>
      )}
      {error && !isFetching && <Failure error={error} retry={refetch} />}
    </div>
  );
}

export function WhatIfPage() {
  const [settings, cluster] = [useSettings(), useCluster()];
  const outcome = useRef<HTMLDivElement>(null);
  const showOutcome = () => outcome.current?.scrollIntoView({ block: "start" });
  return (
    <>
      <PageHead title="What-if" />
      <div className="with-form">
        <Card title="Settings to try">
          <Loaded query={cluster} what="the cluster">
            {(view) => (
              <Loaded query={settings} what="its settings">
                {({ pools }) => <TrialForm pools={pools} view={view} onRun={showOutcome} />}
              </Loaded>
            )}
          </Loaded>
        </Card>
        <div ref={outcome} className="outcome">
          <Outcome />
        </div>
      </div>
    </>
  );
}
