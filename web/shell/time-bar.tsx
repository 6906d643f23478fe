import { ChevronLeft, ChevronRight, History, SkipForward, Unplug } from "lucide-react";
import { startTransition, useRef, useState, type KeyboardEvent } from "react";
import type { ClusterStatus } from "../../schemas/fleet/status.ts";
import { formatTimeNear, HOUR, MINUTE, parseGoDuration, SECOND, wholeSeconds } from "../../schemas/values/time.ts";
import { useAt, useRewind } from "../address.ts";
import { useFleetSpan } from "../api/fleet.ts";
import { useClusterStatus, useLiveStatus, useSeries } from "../api/queries.ts";
import { Badge } from "../components/badge.tsx";
import { useKey } from "../components/keys.ts";
import { span, stamp } from "../format.ts";
import { FRESHNESS } from "../looks.ts";
import { CopyLink, GoToTime } from "./time-tools.tsx";

/** A drag asks the server only once it rests. */
const REST_MS = 150;
const STEPS_MS = [SECOND, 10 * SECOND, MINUTE, 5 * MINUTE, 30 * MINUTE, HOUR];
const ARROWS = new Map(Object.entries({ ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }));

/** `at` is a time, or counted from the end as `-2h` is. */
function resolve(at: string | undefined, lastMs: number): number {
  const ms = at?.startsWith("-") ? lastMs - (parseGoDuration(at.slice(1)) ?? 0) : Date.parse(at ?? "");
  return Number.isNaN(ms) ? lastMs : ms;
}

/** The moment on show, which runs ahead of the URL while the user drags. */
function useMoment(firstMs: number, lastMs: number) {
  const [at, rewind] = [useAt(), useRewind()];
  const [draftMs, setDraftMs] = useState<number>();
  const timer = useRef<number>(undefined);
  function moveTo(ms: number) {
    setDraftMs(Math.min(lastMs, Math.max(firstMs, ms)));
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      rewind(ms >= lastMs ? undefined : Math.max(firstMs, ms));
      // The router changes the URL in a transition, and the draft must last until then.
      startTransition(() => setDraftMs(undefined));
    }, REST_MS);
  }
  const atMs = draftMs ?? resolve(at, lastMs);
  return { atMs, moveTo, isPast: draftMs === undefined ? at !== undefined : draftMs < lastMs };
}

interface TimeBarProps {
  covered: { first: string; last: string };
  freshness: ClusterStatus["freshness"] | undefined;
  /** The times of disruptions. */
  ticks?: readonly string[];
}

function TimeBar({ covered, freshness, ticks = [] }: TimeBarProps) {
  const lastMs = wholeSeconds(Date.parse(covered.last));
  const firstMs = Math.min(lastMs, wholeSeconds(Date.parse(covered.first) + SECOND - 1));
  const { atMs, moveTo, isPast } = useMoment(firstMs, lastMs);
  const isConnected = !useLiveStatus().isError;
  const stepMs = STEPS_MS.findLast((ms) => ms * 30 <= lastMs - firstMs) ?? SECOND;
  const step = (steps: number) => moveTo(atMs + steps * stepMs);
  useKey("[", () => step(-1));
  useKey("]", () => step(1));
  useKey("l", () => moveTo(Infinity));
  function onKeyDown(event: KeyboardEvent) {
    const steps = ARROWS.get(event.key);
    if (steps === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    step(steps);
  }
  const shareOf = (ms: number) => Math.min(1, Math.max(0, (ms - firstMs) / (lastMs - firstMs || 1)));
  const hasHistory = firstMs < lastMs;
  return (
    <section className="time-bar" aria-label="Time" data-tone={isPast ? "past" : "accent"}>
      <GoToTime atMs={atMs} firstMs={firstMs} lastMs={lastMs} />
      {hasHistory ? (
        <>
          <span className="tools">
            <button
              className="button quiet"
              aria-label={`Back ${span(stepMs)}`}
              title={`Back ${span(stepMs)}`}
              onClick={() => step(-1)}
            >
              <ChevronLeft aria-hidden />
            </button>
            <button
              className="button quiet"
              aria-label={`Forward ${span(stepMs)}`}
              title={`Forward ${span(stepMs)}`}
              onClick={() => step(1)}
            >
              <ChevronRight aria-hidden />
            </button>
          </span>
          <span className="muted small figure">{formatTimeNear(firstMs, lastMs)}</span>
          <div className="slider">
            <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
              <path className="slider-track" d="M0 .5H1" />
              <path className="slider-done" d={`M0 .5H${shareOf(atMs)}`} />
              <path className="slider-ticks" d={ticks.map((at) => `M${shareOf(Date.parse(at))} .75V1`).join("")} />
            </svg>
            <input
              type="range"
              aria-label="Moment on show"
              aria-valuetext={isPast ? `${stamp(atMs)} UTC` : "The latest"}
              min={firstMs / SECOND}
              max={lastMs / SECOND}
              value={Math.floor(atMs / SECOND)}
              onChange={({ target }) => moveTo(target.valueAsNumber * SECOND)}
              onKeyDown={onKeyDown}
            />
          </div>
        </>
      ) : (
        <p className="slider muted">
          There is only this one moment. A log, or a series of dumps through <code>kerf import</code>, can be rewound.
        </p>
      )}
      <div className="time-state">
        {isPast && (
          <>
            <Badge
              tone="past"
              icon={History}
              label={atMs > lastMs ? `${span(atMs - lastMs)} on` : `${span(lastMs - atMs)} back`}
            />
            <button className="button primary" onClick={() => moveTo(Infinity)}>
              <SkipForward aria-hidden /> {freshness === "live" ? "Back to live" : "To the latest"}
            </button>
          </>
        )}
        {!isPast && !isConnected && <Badge tone="bad" icon={Unplug} label="Disconnected" />}
        {!isPast && isConnected && freshness && <Badge {...FRESHNESS[freshness]} />}
        {!isPast && hasHistory && <span className="muted small">Drag back to rewind</span>}
      </div>
      <CopyLink atMs={atMs} />
    </section>
  );
}

function NoSlider({ isLoading }: { isLoading: boolean }) {
  return <div className="time-bar muted">{isLoading && "Finding how far back the log goes…"}</div>;
}

export function ClusterTimeBar() {
  const { data: series, isLoading } = useSeries({ points: 2 });
  const freshness = useClusterStatus()?.freshness;
  if (!series) return <NoSlider isLoading={isLoading} />;
  return <TimeBar covered={series.span} freshness={freshness} ticks={series.disruptions.map(({ at }) => at)} />;
}

export function FleetTimeBar() {
  const clusters = useLiveStatus().data?.clusters ?? [];
  const { covered, isLoading } = useFleetSpan(clusters);
  if (!covered) return <NoSlider isLoading={isLoading} />;
  const isLive = clusters.some(({ freshness }) => freshness === "live");
  return <TimeBar covered={covered} freshness={isLive ? "live" : clusters[0]?.freshness} />;
}
