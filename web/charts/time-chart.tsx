import { useEffect, useEffectEvent, useState } from "react";
import { createPortal } from "react-dom";
import uPlot from "uplot";
import { SECOND } from "../../schemas/values/time.ts";
import { useWidth } from "../components/use-width.ts";
import { stamp, UNKNOWN } from "../format.ts";
import { useTheme } from "../theme.ts";
import { Marks, type Mark } from "./marks.tsx";
import { DASH, plotOptions, type LineStyle } from "./plot-options.ts";

export interface Line extends LineStyle {
  label: string;
  /** One for each time. Null leaves a gap. */
  values: (number | null)[];
}

interface TimeChartProps {
  label: string;
  timesMs: number[];
  lines: readonly Line[];
  format: (value: number) => string;
  formatTick?: (value: number) => string;
  height?: number;
  marks?: readonly Mark[];
  /** The moment on show, if the page is rewound. */
  atMs?: number;
  onPick?: (ms: number) => void;
}

export function TimeChart(props: TimeChartProps) {
  const { label, timesMs, lines, format, formatTick = format, height = 150, marks, atMs, onPick } = props;
  const [frame, setFrame] = useState<HTMLDivElement | null>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [hovered, setHovered] = useState<number>();
  const width = useWidth(frame);
  const theme = useTheme();

  const pick = useEffectEvent((ms: number) => onPick?.(Math.max(ms, (timesMs[0] ?? 0) + SECOND)));
  const create = useEffectEvent((target: HTMLElement) => {
    const hooks = {
      setCursor: [({ cursor }: uPlot) => setHovered(cursor.idx ?? undefined)],
      ready: [setPlot],
    };
    const made = new uPlot(
      { ...plotOptions(lines, formatTick), width: target.clientWidth, height, hooks },
      undefined,
      target,
    );
    made.over.addEventListener("click", ({ offsetX }) => pick(made.posToVal(offsetX, "x")));
    return made;
  });
  useEffect(() => {
    const made = frame && create(frame);
    return () => made?.destroy();
  }, [frame]);
  useEffect(() => {
    if (width > 0) plot?.setSize({ width, height });
  }, [plot, width, height]);
  useEffect(() => plot?.setData([timesMs, ...lines.map(({ values }) => values)]), [plot, timesMs, lines, theme]);

  const [firstMs = 0, lastMs = 0] = [timesMs[0], timesMs.at(-1)];
  const placeOf = (ms: number) => (ms - firstMs) / (lastMs - firstMs);
  const index = hovered ?? timesMs.findLastIndex((ms) => ms <= (atMs ?? Infinity));
  const shownMs = timesMs[index];
  return (
    <figure className="chart" aria-label={label}>
      <figcaption className="chart-legend">
        {lines.map(({ label, tone, dashed, values }) => {
          const value = values[index];
          return (
            <span key={label} data-tone={tone}>
              <svg width={16} height={4} aria-hidden>
                <path
                  d="M0 2H16"
                  stroke="currentColor"
                  strokeWidth={2}
                  strokeDasharray={dashed ? DASH.join() : undefined}
                />
              </svg>
              {label} <strong className="figure">{typeof value === "number" ? format(value) : UNKNOWN}</strong>
            </span>
          );
        })}
        <span className="figure">{shownMs !== undefined && stamp(shownMs).slice(11)}</span>
      </figcaption>
      <div ref={setFrame} className="chart-plot" style={{ height }} data-picks={onPick !== undefined} aria-hidden />
      {plot &&
        atMs !== undefined &&
        atMs < lastMs &&
        createPortal(
          <div className="chart-future" style={{ left: `${Math.max(0, placeOf(atMs)) * 100}%` }} />,
          plot.over,
        )}
      {marks && width > 0 && <Marks marks={marks} placeOf={placeOf} width={width} />}
    </figure>
  );
}
