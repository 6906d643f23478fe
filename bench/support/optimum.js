/**
 * The exact price of the cheapest nodes of `binTypes` ({ price, capacity }) that hold `items` ({ count, size }), by
 * dynamic programming over how many of each item are left. It shares no code with the packer.
 */
export function cheapestFleet(items, binTypes) {
  const cheapestFirst = binTypes.toSorted((a, b) => a.price - b.price);
  // Each choice of counts is numbered in mixed radix, so that taking one choice from another subtracts their numbers.
  const choices = items.reduce(
    (sofar, { count }) => Array.from({ length: count + 1 }, (_, n) => sofar.map((counts) => [...counts, n])).flat(),
    [[]],
  );
  const onOneNode = choices.map((counts) => {
    const needed = items[0].size.map((_, at) => counts.reduce((sum, n, item) => sum + n * items[item].size[at], 0));
    return cheapestFirst.find(({ capacity }) => capacity.every((room, at) => room >= needed[at]))?.price ?? Infinity;
  });
  const best = [0];
  for (let all = 1; all < choices.length; all++) {
    best[all] = Infinity;
    for (let part = 1; part <= all; part++) {
      const price = onOneNode[part] + best[all - part];
      if (price < best[all] && choices[part].every((n, item) => n <= choices[all][item])) best[all] = price;
    }
  }
  return best.at(-1);
}
