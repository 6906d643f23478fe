/**
 * The streaming parser builds an object piece by piece. It assigns keys, which loses `__proto__`, and goes on in the
 * last one, which is another where a key is a number. So such keys pass through it behind a NUL.
 */
import { isMapping } from "../../schemas/kube/fields.ts";

const AWKWARD_KEY = /(?<!\\)"((?:__proto__|\d{1,10})"\s*:)/g;
const MASKED_KEY = /^\0(?=(?:__proto__|\d{1,10})$)/;
/** Whether it is an awkward key shows only in the next chunk. */
const UNFINISHED = /\\?"\w*(?:"\s*)?$|\\$/;
const UNFINISHED_CHARACTERS = 64;

function unmasked(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unmasked);
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key.replace(MASKED_KEY, ""), unmasked(part)]));
}

export class KeyMask {
  #isInUse = false;

  async *apply(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    let held = "";
    for await (const chunk of chunks) {
      const text = held + chunk;
      held = UNFINISHED.exec(text.slice(-UNFINISHED_CHARACTERS))?.[0] ?? "";
      yield text.slice(0, text.length - held.length).replace(AWKWARD_KEY, (_, rest: string) => {
        this.#isInUse = true;
        return `"\\u0000${rest}`;
      });
    }
    yield held;
  }

  lift(value: unknown): unknown {
    return this.#isInUse ? unmasked(value) : value;
  }
}
