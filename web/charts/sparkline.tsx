const [WIDTH, HEIGHT] = [100, 30];
/** A change smaller than this share of the highest value is not blown up to fill the height. */
const LEAST_RANGE = 0.25;

/** A shape only: the figures stand beside it. */
export function Sparkline({ values }: { values: readonly number[] }) {
  if (values.length < 2) return <span className="muted small">No trend yet</span>;
  const highest = Math.max(...values);
  const range = Math.max(highest - Math.min(...values), highest * LEAST_RANGE) || 1;
  const points = values.map(
    (value, at) => `${(at / (values.length - 1)) * WIDTH},${3 + ((highest - value) / range) * (HEIGHT - 8)}`,
  );
  return (
    <svg className="sparkline" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden>
      <polygon points={`0,${HEIGHT} ${points.join(" ")} ${WIDTH},${HEIGHT}`} fill="currentColor" opacity={0.1} />
      <polyline
        points={points.join(" ")}
        fill="none"
        stroke="currentColor"
        strokeWidth={1.5}
        strokeLinejoin="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
