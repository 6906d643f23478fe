const LEVELS = "▁▂▃▄▅▆▇█";
const EIGHTHS = " ▏▎▍▌▋▊▉";

/** One character for each value, on a scale from zero to `most`. Give series that are to be compared the same one. */
export function sparkline(values: readonly number[], most = Math.max(...values)): string {
  const levelOf = (value: number) => (most > 0 ? Math.round((Math.min(value, most) / most) * (LEVELS.length - 1)) : 0);
  return values.map((value) => LEVELS.charAt(levelOf(Math.max(value, 0)))).join("");
}

/** `columns` long at `most`. Anything above zero shows. */
export function bar(value: number, most: number, columns = 16): string {
  if (value <= 0) return "";
  const eighths = Math.max(Math.round(Math.min(value / most, 1) * columns * 8), 1);
  return ("█".repeat(Math.floor(eighths / 8)) + EIGHTHS.charAt(eighths % 8)).trimEnd();
}
