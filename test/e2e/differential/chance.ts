import fc from "fast-check";

export type Chance = ReturnType<typeof chanceOf>;

/** Seeded choices, for generators in which each choice depends on the ones before. */
export function chanceOf(seed: number) {
  const [stream] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
  const below = (limit: number): number => stream.next().value % limit;
  const pick = <T>(choices: readonly T[]): T => choices[below(choices.length)];
  const oneIn = (times: number) => below(times) === 0;
  return {
    below,
    pick,
    oneIn,
    /** One or two distinct choices. */
    few: <T>(choices: readonly T[]): T[] => [...new Set([pick(choices), pick(choices)].slice(below(2)))],
    /** For spreading into an object. */
    sometimes: <T>(times: number, fields: T) => (oneIn(times) ? fields : {}),
  };
}
