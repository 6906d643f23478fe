import { createHash } from "node:crypto";
import { readText } from "../../producers/dump/files.ts";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { SECOND } from "../../schemas/values/time.ts";

export type Grant = "read" | "write";

export interface Holder {
  grant: Grant;
  name: string;
}

export interface TokenSource {
  grant: Grant;
  /** A file's path, or the name of the variable that holds `text`. */
  origin: string;
  text?: string;
}

const SHORTEST = 16;
const REREAD_MS = 5 * SECOND;

/** Only digests are kept and looked up, so the time that a look-up takes says nothing of any token. */
const digestOf = (token: string): string => createHash("sha256").update(token).digest("hex");

/** One entry a line or between commas: `TOKEN` or `NAME:TOKEN`. No message ever repeats a token. */
export function parseTokens(origin: string, text: string): { name?: string; token: string }[] {
  const entries = text.split(/\r?\n/).flatMap((line, at) =>
    line
      .replace(/^\s*#.*/, "")
      .split(",")
      .map((entry) => ({ entry: entry.trim(), place: `${origin}: line ${at + 1}` })),
  );
  return entries.flatMap(({ entry, place }) => {
    if (entry === "") return [];
    const [, name, token] = /^(?:([\w.@-]{1,64}) *: *)?([\w.~+/=-]+)$/.exec(entry) ?? [];
    if (token === undefined)
      throw new InputError(`${place}: expected TOKEN or NAME:TOKEN, of letters, digits and . _ ~ + / = -`);
    if (token.length < SHORTEST)
      throw new InputError(`${place}: a token needs at least ${SHORTEST} characters. Make one: openssl rand -hex 32`);
    return { name, token };
  });
}

async function addFrom(holders: Map<string, Holder>, { grant, origin, text }: TokenSource): Promise<void> {
  const entries = parseTokens(origin, text ?? (await readText({ path: origin, name: origin })));
  const digested = entries.map(({ name, token }) => ({ name, digest: digestOf(token) }));
  if (digested.some(({ digest }) => (holders.get(digest)?.grant ?? grant) !== grant))
    throw new InputError(`${origin}: a token is given for both reading and writing. A write token reads too.`);
  for (const { name, digest } of digested) holders.set(digest, { grant, name: name ?? digest.slice(0, 8) });
}

/** Who holds which token. Files are read again as they are used, so a token can be changed without a restart. */
export class Tokens {
  #holders = Promise.resolve(new Map<string, Holder>());
  #readAtMs = Date.now();
  #complaints = new Set<string>();

  private constructor(
    private readonly sources: readonly TokenSource[],
    private readonly warn: (message: string) => void,
  ) {}

  static async load(sources: readonly TokenSource[], warn: (message: string) => void): Promise<Tokens> {
    const holders = new Map<string, Holder>();
    for (const source of sources) {
      await addFrom(holders, source);
      if (![...holders.values()].some(({ grant }) => grant === source.grant))
        throw new InputError(`${source.origin} holds no token`);
    }
    const tokens = new Tokens(sources, warn);
    tokens.#holders = Promise.resolve(holders);
    return tokens;
  }

  /** By what was configured, so that emptying a file shuts everyone out and lets no one in. */
  has(grant: Grant): boolean {
    return this.sources.some((source) => source.grant === grant);
  }

  async holderOf(token: string): Promise<Holder | undefined> {
    if (Math.abs(Date.now() - this.#readAtMs) >= REREAD_MS) {
      this.#readAtMs = Date.now();
      this.#holders = this.#reread();
    }
    return (await this.#holders).get(digestOf(token));
  }

  async #reread(): Promise<Map<string, Holder>> {
    const [holders, complaints] = [new Map<string, Holder>(), new Set<string>()];
    for (const source of this.sources)
      await addFrom(holders, source).catch((error: unknown) => complaints.add(messageOf(error)));
    for (const complaint of complaints)
      if (!this.#complaints.has(complaint)) this.warn(`${complaint} (none of its tokens is accepted meanwhile)`);
    this.#complaints = complaints;
    return holders;
  }
}
