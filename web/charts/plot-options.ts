import uPlot from "uplot";
import { DAY, HOUR, MINUTE, SECOND } from "../../schemas/values/time.ts";
import type { Tone } from "../components/badge.tsx";
import { stamp } from "../format.ts";
import { colourOf } from "../theme.ts";

/** Pixels beside the plot, which the lane of marks keeps too. */
export const GUTTER = { left: 48, right: 14 };
export const DASH = [5, 4];
const TICKS_MS = [
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((amount) => amount * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 7, 14, 28].map((days) => days * DAY),
];

/** Lines on one chart differ in their dash as well as their tone. */
export interface LineStyle {
  tone: Tone;
  dashed?: boolean;
  filled?: boolean;
}

function tickLabel(ms: number, stepMs: number): string {
  const text = stamp(ms);
  if (stepMs >= DAY || ms % DAY === 0) return text.slice(5, 10);
  return text.slice(11, stepMs < MINUTE ? 19 : 16);
}

/** Colours are looked up at each draw, so that a redraw takes up a new theme. */
export function plotOptions(lines: readonly LineStyle[], format: (value: number) => string) {
  const axis = {
    stroke: () => colourOf("muted"),
    font: '11px "Inter Variable", system-ui, sans-serif',
    ticks: { show: false },
  };
  return {
    ms: 1,
    tzDate: (ms) => uPlot.tzDate(new Date(ms), "Etc/UTC"),
    padding: [8, GUTTER.right, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: { y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.12 : 1] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 64,
        incrs: TICKS_MS,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, stepMs) => ticks.map((ms) => tickLabel(ms, stepMs)),
      },
      {
        ...axis,
        size: GUTTER.left,
        space: 26,
        grid: { stroke: () => colourOf("line"), width: 1 },
        values: (_plot, ticks) => ticks.map(format),
      },
    ],
    series: [
      {},
      ...lines.map(({ tone, dashed, filled }) => {
        const stroke = () => colourOf(tone === "plain" ? "muted" : tone);
        return {
          stroke,
          fill: filled ? () => `${stroke()}1f` : undefined,
          width: 1.75,
          dash: dashed ? DASH.map((length) => length * devicePixelRatio) : undefined,
          paths: uPlot.paths.stepped?.({ align: 1 }),
          points: { show: false },
        };
      }),
    ],
  } satisfies Partial<uPlot.Options>;
}
