/** Seeded draws. Another generator, or another order of draws in a scenario, would make old figures incomparable. */
export function chance(seed) {
  let state = seed;
  function random() {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  }
  return { random, pick: (choices) => choices[Math.floor(random() * choices.length)] };
}
