// Lower bounds on the price of holding `items` ({ count, size: [cpu, memory, pods] }) in `binTypes` ({ price, capacity }).
// They share no code with the packer.
import loadHighs from "highs";

const highs = await loadHighs();
const sum = (terms) => terms.join("\n + ");

function minimize(objective, rows) {
  const result = highs.solve(`Minimize\n ${sum(objective)}\nSubject To\n ${rows.join("\n ")}\nEnd`, {
    output_flag: false,
  });
  if (result.Status !== "Optimal") throw new Error(`The LP ended as ${result.Status}`);
  return result;
}

function undominated(binTypes) {
  const kept = [];
  for (const type of binTypes.toSorted((a, b) => a.price - b.price)) {
    if (!kept.some((other) => other.capacity.every((room, at) => room >= type.capacity[at]))) kept.push(type);
  }
  return kept;
}

/** The LP in which nodes are bought in fractions, and each type's nodes together must hold the pods given to it. */
export function assignmentBound({ items, binTypes }) {
  const types = undominated(binTypes);
  const fits = (item, type) => item.size.every((needed, at) => needed <= type.capacity[at]);
  const placed = items.map(
    (item, i) => `${sum(types.flatMap((type, t) => (fits(item, type) ? [`x${i}_${t}`] : [])))} >= ${item.count}`,
  );
  const held = types.flatMap((type, t) =>
    type.capacity.flatMap((room, at) => {
      const shares = items.flatMap((item, i) => (fits(item, type) ? [`${item.size[at] / room} x${i}_${t}`] : []));
      return shares.length > 0 ? [`${sum(shares)} - n${t} <= 0`] : [];
    }),
  );
  const prices = types.map((type, t) => `${type.price / 1e6} n${t}`);
  return minimize(prices, [...placed, ...held]).ObjectiveValue * 1e6;
}

const gcd = (a, b) => (b === 0 ? a : gcd(b, a % b));

/** For each type, the most valuable whole pods that its CPU and memory hold. Pod slots and counts are left unlimited. */
function bestFillings(items, types, values) {
  const units = [0, 1].map((at) => items.map((item) => item.size[at]).reduce(gcd));
  const inUnits = (vector) => units.map((unit, at) => Math.floor(vector[at] / unit));
  const rooms = types.map((type) => inUnits(type.capacity));
  const [height, width] = [0, 1].map((at) => 1 + Math.max(...rooms.map((room) => room[at])));
  const sizes = items.map((item) => inUnits(item.size));
  const worth = new Float64Array(height * width);
  const last = new Int16Array(height * width).fill(-1);
  for (const [i, [cpu, memory]] of sizes.entries()) {
    for (let row = cpu; row < height; row++) {
      for (let cell = row * width + memory; cell < (row + 1) * width; cell++) {
        const withItem = worth[cell - cpu * width - memory] + values[i];
        if (withItem <= worth[cell]) continue;
        worth[cell] = withItem;
        last[cell] = i;
      }
    }
  }
  return rooms.map(([cpu, memory], t) => {
    const counts = items.map(() => 0);
    for (
      let cell = cpu * width + memory;
      last[cell] >= 0;
      cell -= sizes[last[cell]][0] * width + sizes[last[cell]][1]
    ) {
      counts[last[cell]]++;
    }
    return { price: types[t].price, worth: worth[cpu * width + memory], counts };
  });
}

/** The tighter LP over whole fillings of a node, by column generation. Only for a few shapes of round sizes. */
export function patternBound({ items, binTypes }) {
  const types = undominated(binTypes);
  const patterns = items.map((_, i) => ({ price: types.at(-1).price, counts: items.map((_, j) => Number(i === j)) }));
  for (;;) {
    const solved = minimize(
      patterns.map(({ price }, p) => `${price} p${p}`),
      items.map((item, i) => `${sum(patterns.map(({ counts }, p) => `${counts[i]} p${p}`))} >= ${item.count}`),
    );
    const values = solved.Rows.map((row) => row.Dual);
    const gainful = bestFillings(items, types, values).filter(({ price, worth }) => worth > price * (1 + 1e-6));
    if (gainful.length === 0) return solved.ObjectiveValue;
    patterns.push(...gainful);
  }
}
