import { once } from "node:events";
import type { Writable } from "node:stream";
import { styleText } from "node:util";
import { printable } from "../schemas/values/text.ts";

export interface Streams {
  stdout: Writable & { isTTY?: boolean };
  stderr: Writable & { isTTY?: boolean; columns?: number };
  env: NodeJS.ProcessEnv;
}

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
/** Text that has not been made printable yet. */
export type Span = string | { text: string; style: Style };
export type Line = Span | readonly Span[];

export const styled = (style: Style, text: string): Span => ({ text, style });
const textOf = (span: Span): string => printable(typeof span === "string" ? span : span.text);

/** Aligns cells in columns, those numbered in `figures` to the right. The last of each row runs on. */
export function table(rows: readonly (readonly Span[])[], indent = "", figures: readonly number[] = []): Line[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, textOf(cell).length)));
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => textOf(cell) !== "");
    const cells = row.slice(0, last + 1).flatMap((cell, at) => {
      const spare = " ".repeat((widths[at] ?? 0) - textOf(cell).length);
      const [before, after] = figures.includes(at) ? [spare, ""] : ["", spare];
      return [before, cell, at < last ? `${after}  ` : ""];
    });
    return [indent, ...cells];
  });
}

const TEXT_COLUMNS = 110;

/** Breaks prose at spaces. The first line starts with `lead`, and the others hang below its end. */
export function wrapped(lead: Span, text: string): Line[] {
  const indent = " ".repeat(textOf(lead).length);
  const width = TEXT_COLUMNS - indent.length;
  const lines = text.match(new RegExp(`\\S(?:.{0,${width - 1}}(?= |$)|\\S*)`, "gs")) ?? [];
  return lines.map((line, at) => [at === 0 ? lead : indent, line]);
}

export { shellWord } from "../schemas/values/text.ts";

export const headings = (...names: string[]): Span[] => names.map((name) => styled("dim", name));

/** Nothing, if it has no lines. */
export const section = (title: string, lines: readonly Line[]): Line[] =>
  lines.length > 0 ? ["", styled("bold", title), ...lines] : [];

const VERDICT_STYLES = { remove: "red", wait: "yellow", keep: "green" } as const;
export const verdictSpan = (verdict: keyof typeof VERDICT_STYLES): Span => styled(VERDICT_STYLES[verdict], verdict);

const MOST_DAMAGE_NAMED = 50;

/** All output passes through here, so that no text from a cluster reaches a terminal unescaped. */
export class Terminal {
  #hasStatus = false;
  readonly #damage = new Set<string>();

  constructor(private readonly streams: Streams) {}

  get env(): NodeJS.ProcessEnv {
    return this.streams.env;
  }

  print(lines: readonly Line[]): Promise<void> {
    const spansOf = (line: Line): readonly Span[] => (typeof line === "string" || "text" in line ? [line] : line);
    return this.#write(lines.map((line) => spansOf(line).reduce<string>((text, span) => text + this.#paint(span), "")));
  }

  /** An absent value is printed as null. JSON's own escapes are what `printable` writes, so the value is unchanged. */
  json(value: unknown): Promise<void> {
    const text = JSON.stringify(value, (_key, part: unknown) => part ?? null, 2);
    return this.#write(text.split("\n").map(printable));
  }

  /** One value a line, for a command that goes on. */
  jsonLines(values: readonly unknown[]): Promise<void> {
    return this.#write(values.map((value) => printable(JSON.stringify(value))));
  }

  /** Stored records, which must keep their bytes to keep their hashes, unless a person is looking. */
  records(lines: readonly string[]): Promise<void> {
    return this.#write(this.streams.stdout.isTTY ? lines.map(printable) : lines);
  }

  readonly warn = (message: string): void => this.complain(`warning: ${message}`);

  /** Names each piece of damage once. The command goes on, and fails in the end. */
  readonly onDamage = ({ message }: Error): void => {
    if (this.#damage.has(message)) return;
    if (this.#damage.add(message).size <= MOST_DAMAGE_NAMED) this.warn(message);
  };

  /** What to say at the end of a command that has read past damage. */
  get damageSummary(): string | undefined {
    const unnamed = this.#damage.size - MOST_DAMAGE_NAMED;
    if (this.#damage.size === 0) return undefined;
    const more = unnamed > 0 ? `, and ${unnamed} more like it` : "";
    return `the log is damaged, as said above${more}. Every sound record was used, so only what the others said is left out`;
  }

  /** Replaces the last line of a terminal's standard error, and writes nothing elsewhere. */
  status(text: string): void {
    const { stderr, env } = this.streams;
    if (!stderr.isTTY || env.TERM === "dumb" || (!text && !this.#hasStatus)) return;
    this.#hasStatus = text !== "";
    stderr.write(`\r\u001b[K${printable(text).slice(0, (stderr.columns || Infinity) - 1)}`);
  }

  complain(message: string): void {
    this.status("");
    this.streams.stderr.write(`${printable(message)}\n`);
  }

  #paint(span: Span): string {
    const { stdout, env } = this.streams;
    const isPlain = typeof span === "string" || !stdout.isTTY || Boolean(env.NO_COLOR) || env.TERM === "dumb";
    return isPlain ? textOf(span) : styleText(span.style, textOf(span), { validateStream: false });
  }

  async #write(lines: readonly string[]): Promise<void> {
    const { stdout } = this.streams;
    if (lines.length > 0 && !stdout.write(`${lines.join("\n")}\n`)) await once(stdout, "drain");
  }
}
