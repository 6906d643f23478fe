import { InputError } from "../schemas/errors.ts";
import { listed } from "../schemas/values/text.ts";

const triplesOf = (text: string): Set<string> =>
  new Set(Array.from({ length: text.length }, (_, at) => ` ${text.toLowerCase()} `.slice(at, at + 3)));

/** Up to three names that hold the wanted one, or share most of its runs of three letters. */
function nearest(wanted: string, names: Iterable<string>): string[] {
  const triples = triplesOf(wanted);
  const scored = [...new Set(names)].map((name) => {
    const own = triplesOf(name);
    const shared = [...triples].filter((triple) => own.has(triple)).length;
    return { name, score: (2 * shared) / (triples.size + own.size) + (wanted && name.includes(wanted) ? 1 : 0) };
  });
  const near = scored.filter(({ score }) => score >= 0.4).sort((a, b) => b.score - a.score);
  return near.slice(0, 3).map(({ name }) => name);
}

export function unknownName(what: string, wanted: string, names: Iterable<string>): InputError {
  const near = nearest(wanted, names);
  const hint = near.length > 0 ? ` The nearest ${near.length > 1 ? "are" : "is"} ${listed(near)}.` : "";
  return new InputError(`There is no ${what} named ${JSON.stringify(wanted)}.${hint}`);
}
