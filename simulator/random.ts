import { createHash } from "node:crypto";

/** A seeded generator (SFC32). Not for secrets. */
export class Random {
  readonly #streams = new Map<string, Random>();
  #a: number;
  #b: number;
  #c: number;
  #counter: number;

  constructor(private readonly seed: number | string) {
    const bytes = createHash("sha256").update(String(seed)).digest();
    this.#a = bytes.readInt32LE(0);
    this.#b = bytes.readInt32LE(4);
    this.#c = bytes.readInt32LE(8);
    this.#counter = bytes.readInt32LE(12);
  }

  /** The generator of that name. What is drawn from one stream never changes what another gives. */
  stream(name: string): Random {
    let stream = this.#streams.get(name);
    if (!stream) this.#streams.set(name, (stream = new Random(`${this.seed}/${JSON.stringify(name)}`)));
    return stream;
  }

  /** In [0, 1). */
  next(): number {
    const result = (this.#a + this.#b + this.#counter) | 0;
    this.#counter = (this.#counter + 1) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  }

  /** A whole number from `low` to `high`, both included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    const choice = choices[this.between(0, choices.length - 1)];
    if (choice === undefined) throw new Error("There is nothing to pick from");
    return choice;
  }

  text(length: number, alphabet = "0123456789abcdef"): string {
    let text = "";
    while (text.length < length) text += alphabet.charAt(this.between(0, alphabet.length - 1));
    return text;
  }

  uuid(): string {
    return [this.text(8), this.text(4), `4${this.text(3)}`, `8${this.text(3)}`, this.text(12)].join("-");
  }
}
