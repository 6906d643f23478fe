import fc from "fast-check";

const optional = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, arbitrary);
const vector = (arbitrary, length) => fc.array(arbitrary, { minLength: length, maxLength: length });

/** Few distinct sizes and prices, so that equal items, dominated types and ties are common. */
export function problems(most: { kinds: number; count: number; types: number }) {
  const upTo = (max) => fc.integer({ min: 1, max });
  return fc.tuple(upTo(most.kinds), upTo(most.types)).chain(([kinds, types]) => {
    const item = fc.record({
      count: fc.nat(most.count),
      size: fc.tuple(fc.constantFrom(0, 1, 3, 7), fc.constantFrom(1, 2, 11), fc.constant(1), fc.constantFrom(0, 0, 1)),
      maxPerBin: optional(fc.nat(4)),
      conflicts: optional(fc.array(fc.nat(kinds - 1), { maxLength: 2 })),
      allowed: optional(vector(fc.constantFrom(0, 1, 1), types).map((flags) => Uint8Array.from(flags))),
    });
    const binType = fc.record({
      price: upTo(12).map((price) => price * 1000),
      capacity: fc.tuple(upTo(30), upTo(40), upTo(12), fc.nat(4)),
    });
    return fc.record({ items: vector(item, kinds), binTypes: vector(binType, types) });
  });
}

function holds({ items, binTypes }, type, counts) {
  const present = counts.map(([item]) => item);
  return (
    binTypes[type].capacity.every(
      (room, at) => counts.reduce((sum, [item, count]) => sum + count * items[item].size[at], 0) <= room,
    ) &&
    counts.every(([item, count]) => {
      const { allowed, maxPerBin = Infinity, conflicts = [] } = items[item];
      const clashes = conflicts.some((other) => (other === item ? count > 1 : present.includes(other)));
      return allowed?.[type] !== 0 && count <= maxPerBin && !clashes;
    })
  );
}

const lowestPrice = (problem, counts) =>
  Math.min(...problem.binTypes.map(({ price }, type) => (holds(problem, type, counts) ? price : Infinity)));

export const priceOf = (problem, packing) =>
  packing.bins.reduce((sum, bin) => sum + problem.binTypes[bin.type].price, 0);

export function faultsOf(problem, { bins, unpacked }) {
  const faults = [];
  for (const [at, { type, counts }] of bins.entries()) {
    if (counts.length === 0 || counts.some(([, count]) => !Number.isInteger(count) || count < 1))
      faults.push(`bin ${at} has a bad count`);
    if (new Set(counts.map(([item]) => item)).size < counts.length) faults.push(`bin ${at} lists an item twice`);
    if (!holds(problem, type, counts)) faults.push(`bin ${at} does not hold its items`);
    if (lowestPrice(problem, counts) < problem.binTypes[type].price) faults.push(`bin ${at} could be cheaper`);
  }
  const totals = problem.items.map(() => 0);
  for (const [item, count] of [...bins.flatMap((bin) => bin.counts), ...unpacked]) totals[item] += count;
  for (const [item, { count }] of problem.items.entries()) {
    if (totals[item] !== count) faults.push(`item ${item}: ${totals[item]} of ${count}`);
  }
  for (const [item] of unpacked)
    if (lowestPrice(problem, [[item, 1]]) < Infinity) faults.push(`item ${item} would fit`);
  return faults;
}

/** Tries every way to divide the single items into groups. */
export function bruteForce(problem) {
  const units = problem.items.flatMap(({ count }, item) =>
    lowestPrice(problem, [[item, 1]]) < Infinity ? Array(count).fill(item) : [],
  );
  const tally = (group) => [...new Set(group)].map((item) => [item, group.filter((unit) => unit === item).length]);
  let best = { price: Infinity, bins: 0 };
  function place(at, groups) {
    if (at < units.length) {
      for (let into = 0; into <= groups.length; into++) {
        place(at + 1, groups.toSpliced(into, 1, [...(groups[into] ?? []), units[at]]));
      }
      return;
    }
    const price = groups.reduce((sum, group) => sum + lowestPrice(problem, tally(group)), 0);
    if ((price - best.price || groups.length - best.bins) < 0) best = { price, bins: groups.length };
  }
  place(0, []);
  return best;
}
