import { lineAt } from "./lines.ts";

/** What is left to read of a text that comes in chunks. Places count from its start. */
export class TextWindow {
  /** The line on which it starts. */
  line = 1;
  #text = "";
  readonly #chunks: AsyncIterator<string> | Iterator<string>;

  constructor(
    chunks: AsyncIterable<string> | Iterable<string>,
    private readonly lookahead: number,
  ) {
    this.#chunks = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  get length(): number {
    return this.#text.length;
  }

  /** Afterwards it holds `lookahead` characters, or all that are left. False if that is none. */
  async fill(): Promise<boolean> {
    if (this.length >= this.lookahead) return true;
    // Joining copies the text, so it reads well ahead and joins seldom.
    for (let next; this.length < 2 * this.lookahead && !(next = await this.#chunks.next()).done;)
      this.#text += next.value;
    return this.length > 0;
  }

  /** Where `pattern`, which is global, first matches between two places, else the second. */
  find(pattern: RegExp, from = 0, to = this.length): number {
    pattern.lastIndex = from;
    return pattern.exec(this.#text.slice(0, to))?.index ?? to;
  }

  take(length: number): string {
    const taken = this.#text.slice(0, length);
    this.#text = this.#text.slice(length);
    this.line += lineAt(taken, length) - 1;
    return taken;
  }
}
