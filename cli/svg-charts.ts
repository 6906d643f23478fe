/** Charts for a page that has no script. A `tone` is a class of the page, which sets `color`. */
import { markup, type Markup } from "./markup.ts";

const WIDTH = 720;
const BARS = { left: 170, right: 100, row: 40, thickness: 26 };
const PLOT = { left: 64, right: 16, top: 12, bottom: 28, height: 240 };

const place = (value: number): number => Math.round(value * 10) / 10;

export function barChart(title: string, bars: readonly { name: string; value: number; text: string; tone: string }[]) {
  const most = Math.max(...bars.map(({ value }) => value)) || 1;
  const rows = bars.map(({ name, value, text, tone }, at) => {
    const [width, middle] = [place(((WIDTH - BARS.left - BARS.right) * value) / most), (at + 0.5) * BARS.row];
    return markup`
<text x="${BARS.left - 12}" y="${middle + 5}" text-anchor="end">${name}</text>
<rect class="${tone}" x="${BARS.left}" y="${middle - BARS.thickness / 2}" width="${width}" height="${BARS.thickness}" rx="3"/>
<text class="amount" x="${place(BARS.left + width + 10)}" y="${middle + 5}">${text}</text>`;
  });
  return markup`<svg viewBox="0 0 ${WIDTH} ${bars.length * BARS.row}" role="img" aria-label="${title}">${rows}</svg>`;
}

/** The least of 1, 2 or 5 times a power of ten that reaches the most in four steps. */
function stepFor(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  return ([1, 2, 5].find((factor) => 4 * factor * power >= most) ?? 10) * power;
}

export interface Curve {
  tone: string;
  points: readonly (readonly [x: number, y: number])[];
}

/** The vertical axis starts at zero. */
export function lineChart(
  title: string,
  curves: readonly Curve[],
  labels: { x: (value: number) => string; y: (value: number) => string },
): Markup {
  const all = curves.flatMap(({ points }) => points);
  const [from, to] = [Math.min(...all.map(([x]) => x)), Math.max(...all.map(([x]) => x))];
  const most = Math.max(...all.map(([, y]) => y)) || 1;
  const step = stepFor(most);
  const steps = Math.ceil(most / step);
  const xOf = (x: number) => place(PLOT.left + ((WIDTH - PLOT.left - PLOT.right) * (x - from)) / (to - from || 1));
  const yOf = (y: number) => place(PLOT.top + (PLOT.height - PLOT.top - PLOT.bottom) * (1 - y / (steps * step)));
  const grid = Array.from({ length: steps + 1 }, (_, at) => at * step).map(
    (y) => markup`
<line x1="${PLOT.left}" x2="${WIDTH - PLOT.right}" y1="${yOf(y)}" y2="${yOf(y)}"/>
<text class="tick" x="${PLOT.left - 8}" y="${yOf(y) + 4}" text-anchor="end">${labels.y(y)}</text>`,
  );
  const ticks = ["start", "middle", "end"].map((anchor, at) => {
    const x = from + ((to - from) * at) / 2;
    return markup`<text class="tick" x="${xOf(x)}" y="${PLOT.height - 6}" text-anchor="${anchor}">${labels.x(x)}</text>`;
  });
  const lines = curves.map(
    ({ tone, points }) => markup`
<polyline class="${tone}" points="${points.map(([x, y]) => `${xOf(x)},${yOf(y)}`).join(" ")}"/>`,
  );
  return markup`<svg viewBox="0 0 ${WIDTH} ${PLOT.height}" role="img" aria-label="${title}">${grid}${ticks}${lines}</svg>`;
}
