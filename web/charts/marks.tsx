import { useId } from "react";
import { Link, type To } from "react-router";
import type { Look } from "../components/badge.tsx";
import { stamp } from "../format.ts";
import { GUTTER } from "./plot-options.ts";

const SLOT_PX = 30;

export interface Mark extends Look {
  id: string;
  atMs: number;
  to: To;
}

const describe = ({ atMs, label }: Mark) => `${stamp(atMs).slice(11)} ${label}`;

function Slot({ marks }: { marks: readonly Mark[] }) {
  const id = useId();
  const [first] = marks;
  if (!first) return null;
  if (marks.length === 1)
    return (
      <Link className="mark" data-tone={first.tone} to={first.to} aria-label={describe(first)} title={describe(first)}>
        <first.icon aria-hidden />
      </Link>
    );
  return (
    <>
      <button
        className="mark"
        data-tone="plain"
        popoverTarget={id}
        aria-label={`${marks.length} disruptions from ${stamp(first.atMs)}`}
      >
        {marks.length > 99 ? "99+" : `×${marks.length}`}
      </button>
      <ul id={id} popover="auto">
        {marks.map((mark) => (
          <li key={mark.id}>
            <Link to={mark.to}>
              <mark.icon aria-hidden /> {describe(mark)}
            </Link>
          </li>
        ))}
      </ul>
    </>
  );
}

interface MarksProps {
  marks: readonly Mark[];
  /** From 0 at the chart's left to 1 at its right. */
  placeOf: (ms: number) => number;
  width: number;
}

/** A lane under a chart. Marks that would overlap share a slot, which opens into a list. */
export function Marks({ marks, placeOf, width }: MarksProps) {
  const plotPx = width - GUTTER.left - GUTTER.right;
  const slots: { px: number; key: string; marks: Mark[] }[] = [];
  for (const mark of marks.toSorted((a, b) => a.atMs - b.atMs)) {
    const place = placeOf(mark.atMs);
    if (!(place >= 0 && place <= 1)) continue;
    const last = slots.at(-1);
    if (last && place * plotPx - last.px < SLOT_PX) last.marks.push(mark);
    else slots.push({ px: place * plotPx, key: mark.id, marks: [mark] });
  }
  if (slots.length === 0) return <p className="marks muted small">No disruption in this range</p>;
  return (
    <ul className="marks" aria-label="Disruptions">
      {slots.map(({ px, key, marks }) => (
        <li key={key} style={{ left: GUTTER.left + px - SLOT_PX / 2 + 1 }}>
          <Slot marks={marks} />
        </li>
      ))}
    </ul>
  );
}
