import { ArrowRight, Wrench } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "react-router";
import type { Story } from "../../../schemas/api/explanations.ts";
import { SECOND } from "../../../schemas/values/time.ts";
import { useAt, usePaths } from "../../address.ts";
import { useClusterStatus } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Sentences } from "../../components/figures.tsx";
import { When } from "../../components/moments.tsx";
import { span, words } from "../../format.ts";
import { standingOf, STANDINGS } from "../../looks.ts";

/** From the cluster's own clock. The browser's only carries it on between answers, and only while live. */
function Countdown({ at, until, loadedAtMs }: { at: string; until: string; loadedAtMs: number }) {
  const [rewoundTo, status] = [useAt(), useClusterStatus()];
  const runs = rewoundTo === undefined && status?.freshness === "live";
  const [nowMs, setNowMs] = useState(0);
  useEffect(() => {
    if (!runs) return undefined;
    const timer = setInterval(() => setNowMs(Date.now()), SECOND);
    return () => clearInterval(timer);
  }, [runs]);
  const passedMs = runs && loadedAtMs > 0 ? Math.max(0, nowMs - loadedAtMs) : 0;
  const leftMs = Date.parse(until) - Date.parse(at) - passedMs;
  return (
    <div className="countdown" role="timer">
      <span className="muted small">Changes in</span>
      <strong className="figure">{leftMs > 0 ? span(leftMs) : "a moment"}</strong>
      <span className="muted small">
        at <When at={until} near={at} />
      </span>
    </div>
  );
}

export function VerdictCard({ story, loadedAtMs }: { story: Story; loadedAtMs: number }) {
  const paths = usePaths();
  const { verdict, reason, message, until, at, evidence, remedies, commandId, gone, machine } = story;
  const standing = STANDINGS[standingOf(story)];
  const badge =
    reason &&
    (machine && !gone ? (
      <Badge {...standing} label={`${standing.label}: ${words(reason)}`} />
    ) : (
      <Badge label={words(reason)} />
    ));
  const decision = commandId && (
    <Link className="button" to={paths.decision(commandId)}>
      {verdict === "remove" ? "The decision" : "Its last decision"} <ArrowRight aria-hidden />
    </Link>
  );
  return (
    <Card title="Verdict" note={badge} tools={decision}>
      <div className="spread verdict">
        <div className="stack">
          <p className="lead">{message}</p>
          <Sentences title="Evidence" sentences={evidence} />
        </div>
        {until && <Countdown at={at} until={until} loadedAtMs={loadedAtMs} />}
      </div>
      {remedies.length > 0 && (
        <div className="tight remedies">
          <h3>What would change it</h3>
          {remedies.map((remedy) => (
            <p key={remedy} className="remedy">
              <Wrench aria-hidden />
              {remedy}
            </p>
          ))}
        </div>
      )}
    </Card>
  );
}
