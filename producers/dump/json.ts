import { InputError, messageOf } from "../../schemas/errors.ts";
import { MAX_DEPTH, tooDeep } from "./limits.ts";
import { lineAt } from "./lines.ts";

/** A mapping with a bare key, such as `{kind: Pod}`, is YAML. */
export const looksLikeJson = (text: string): boolean => /^\s*(\[\s*)*(\{\s*("|\}|$)|(?<=\[\s*)(\]|$))/.test(text);

/** Where the string that opens at `start` has its closing quote: the first after an even number of backslashes. */
function closingQuote(text: string, start: number): number {
  for (let at = start; (at = text.indexOf('"', at + 1)) >= 0;) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Where the list or mapping that opens at `start` ends. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at);
    else if (character === "[" || character === "{") {
      if (++depth > MAX_DEPTH) throw tooDeep(lineAt(text, at));
    } else if ((character === "]" || character === "}") && --depth === 0) return at + 1;
  }
  throw new InputError(`is cut off, or lacks a quote or bracket: the JSON from line ${lineAt(text, start)} never ends`);
}

/** V8's own message may quote the text around the fault, which can be a secret. */
export function notJson(error: unknown, lineOf: (position: number) => number): InputError {
  const [, cause, position] = /^([^"]*) (?:in|after) JSON at position (\d+)/.exec(messageOf(error)) ?? [];
  const place = position ? `line ${lineOf(Number(position))}: ` : "";
  return new InputError(
    `${place}is not valid JSON: ${cause ?? /^Unexpected token '.'/u.exec(messageOf(error))?.[0] ?? "unexpected text"}`,
  );
}

function parse(text: string, start: number, end: number): unknown {
  try {
    return JSON.parse(text.slice(start, end));
  } catch (error) {
    throw notJson(error, (position) => lineAt(text, start + position));
  }
}

/** One value or several in a row, as `>>` and `jq` leave them. */
export function* jsonDocuments(text: string): Generator {
  const nextValue = /[^\s-]/g;
  for (let match = nextValue.exec(text); match; match = nextValue.exec(text)) {
    if (match[0] !== "{" && match[0] !== "[")
      throw new InputError(`line ${lineAt(text, match.index)}: has text after its JSON`);
    nextValue.lastIndex = endOfValue(text, match.index);
    yield parse(text, match.index, nextValue.lastIndex);
  }
}
