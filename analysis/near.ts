import { InputError } from "../schemas/errors.ts";
import { listed } from "../schemas/values/text.ts";

const triplesOf = (text: string): Set<string> =>
  new Set(Array.from({ length: text.length }, (_, at) => ` ${text.toLowerCase()} `.slice(at, at + 3)));

/** Up to three names that hold the wanted one, or share most of its runs of three letters. */
export function nearest(wanted: string, names: Iterable<string>): string[] {
  const triples = triplesOf(wanted);
  const scored = [...new Set(names)].map((name) => {
    const own = triplesOf(name);
    const shared = [...triples].filter((triple) => own.has(triple)).length;
    return { name, score: (2 * shared) / (triples.size + own.size) + (wanted && name.includes(wanted) ? 1 : 0) };
  });
  const near = scored.filter(({ score }) => score >= 0.4).sort((a, b) => b.score - a.score);
  return near.slice(0, 3).map(({ name }) => name);
}

/** Whether so many slips make one text of the other. A slip adds, drops or changes a letter, or swaps two. */
function isWithin(slips: number, a: string, b: string): boolean {
  if (a === b) return true;
  if (slips === 0 || Math.abs(a.length - b.length) > slips) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const mends = (ofA: number, ofB: number) => isWithin(slips - 1, a.slice(at + ofA), b.slice(at + ofB));
  return mends(1, 0) || mends(0, 1) || mends(1, 1) || (a[at] === b[at + 1] && a[at + 1] === b[at] && mends(2, 2));
}

/** The name that this is a slip of the keys for: one slip, or two in a long name, whatever the case. */
export function misspelt(wanted: string, names: readonly string[]): string | undefined {
  const within = (slips: number, least: number) =>
    names.find((name) => name.length >= least && isWithin(slips, wanted.toLowerCase(), name.toLowerCase()));
  return within(0, 0) ?? within(1, 2) ?? within(2, 8);
}

/** Undefined if nothing is near. */
export function didYouMean(wanted: string, names: readonly string[]): string | undefined {
  const meant = misspelt(wanted, names) ?? nearest(wanted, names)[0];
  return meant === undefined ? undefined : `Did you mean ${meant}?`;
}

export function unknownName(what: string, wanted: string, names: Iterable<string>): InputError {
  const near = nearest(wanted, names);
  const hint = near.length > 0 ? ` The nearest ${near.length > 1 ? "are" : "is"} ${listed(near)}.` : "";
  return new InputError(`There is no ${what} named ${JSON.stringify(wanted)}.${hint}`);
}
