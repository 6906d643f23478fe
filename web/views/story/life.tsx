import { Box, Dot, Ghost, HeartPulse, LogOut, Rocket, Scale, TimerReset } from "lucide-react";
import { Link } from "react-router";
import type { LifeEvent, Story } from "../../../schemas/api/explanations.ts";
import { useClusterId, useParam, usePaths, useSetParams } from "../../address.ts";
import type { Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { RecordLink, RewindLink, When } from "../../components/moments.tsx";
import { Placeholder } from "../../components/states.tsx";
import { List } from "../../components/table.tsx";
import { count, span } from "../../format.ts";
import { pathsOf } from "../../paths.ts";

const KINDS = {
  launch: { tone: "good", icon: Rocket, label: "Launch" },
  pod: { tone: "plain", icon: Box, label: "Pods" },
  clock: { tone: "accent", icon: TimerReset, label: "Clock resets" },
  condition: { tone: "bad", icon: HeartPulse, label: "Conditions" },
  verdict: { tone: "warn", icon: Scale, label: "Verdicts" },
  drain: { tone: "past", icon: LogOut, label: "Drain" },
  gone: { tone: "plain", icon: Ghost, label: "Gone" },
  other: { tone: "plain", icon: Dot, label: "Other" },
} as const satisfies Record<LifeEvent["kind"], Look>;

/** A lane for each kind of event, in which a rhythm such as a CronJob's shows at a glance. */
function Lanes({ story: { timeline, at, gone } }: { story: Story }) {
  const [only, setParams] = [useParam("only"), useSetParams()];
  const [first, last] = [timeline[0]?.at ?? at, gone ? (timeline.at(-1)?.at ?? at) : at];
  const lengthMs = Date.parse(last) - Date.parse(first);
  const strokeAt = (event: LifeEvent) => `M${(Date.parse(event.at) - Date.parse(first)) / (lengthMs || 1)} .25V.75`;
  return (
    <div className="lanes" role="group" aria-label="Show only">
      {Object.entries(KINDS).map(([name, { tone, icon: Icon, label }]) => {
        const events = timeline.filter(({ kind }) => kind === name);
        if (events.length === 0 && only !== name) return null;
        return (
          <button
            key={name}
            data-tone={tone}
            aria-pressed={only === name}
            onClick={() => setParams({ only: only === name ? undefined : name })}
          >
            <span>
              <Icon className="toned" aria-hidden /> {label}{" "}
              <span className="muted figure">{count(events.length)}</span>
            </span>
            <svg className="lane" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
              <path d="M0 .5H1" />
              <path d={events.map(strokeAt).join("")} />
            </svg>
          </button>
        );
      })}
      <div className="spread muted small">
        <When at={first} near={at} />
        {span(lengthMs)}
        <When at={last} near={at} />
      </div>
    </div>
  );
}

export function Life({ story }: { story: Story }) {
  const [only, paths, cluster] = [useParam("only"), usePaths(), useClusterId()];
  const { timeline, timelineOmitted } = story;
  if (timeline.length === 0)
    return (
      <Card title="Life" flush>
        <Placeholder title="Nothing is recorded of it yet">
          A dump has no history. Record one with <code>kerf run</code>, or try a later time.
        </Placeholder>
      </Card>
    );
  const omitted = timelineOmitted > 0 ? `; ${count(timelineOmitted)} older events are in its records` : "";
  return (
    <Card title="Life" note={`Newest first. Click a time to rewind to it${omitted}`} flush>
      <Lanes story={story} />
      <List className="timeline" rows={timeline.filter(({ kind }) => !only || kind === only).toReversed()} first={25}>
        {({ at, seq, kind, summary, commandId, outcome, knownAs }, index) => {
          const { tone, icon: Icon, label } = KINDS[kind];
          return (
            <li key={index} data-tone={tone}>
              {knownAs === undefined ? (
                <RewindLink at={at} near={story.at} />
              ) : (
                <Link to={pathsOf(cluster, at).node(knownAs)} preventScrollReset>
                  <When at={at} near={story.at} />
                </Link>
              )}
              <span className="timeline-sign">
                <Icon role="img" aria-label={label} />
              </span>
              <p>
                {summary} {outcome && <span className="muted">· {outcome} </span>}
                {commandId && <Link to={paths.decision(commandId)}>Decision</Link>}
              </p>
              {seq !== undefined && <RecordLink seq={seq} />}
            </li>
          );
        }}
      </List>
    </Card>
  );
}
