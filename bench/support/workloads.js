const MIB = 2 ** 20;

function generator(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
  return { next, pick: (choices) => choices[Math.floor(next() * choices.length)] };
}

const itemOf = (count, cpuMillis, memoryMib) => ({ count, size: [cpuMillis, memoryMib * MIB, 1] });

/** Distinct shapes from 100m to 8 CPUs, mostly small, with 0.5 to 12 GiB for each CPU. */
export function manyShapes(seed, { pods, shapes }) {
  const random = generator(seed);
  const items = new Map();
  while (items.size < shapes) {
    const cpuMillis = 50 * Math.round(2 * 80 ** random.next());
    const memoryMib = 32 * Math.ceil((cpuMillis / 64) * 24 ** random.next());
    items.set(`${cpuMillis}/${memoryMib}`, itemOf(pods / shapes, cpuMillis, memoryMib));
  }
  return [...items.values()];
}

const SERVICE_SHAPES = [
  [250, 512],
  [500, 2048],
  [1000, 1024],
  [1000, 7168],
  [2000, 3072],
  [500, 5120],
  [3000, 12288],
];

/** Twenty services of thirty replicas, each with one of seven shapes. */
export function scaleOut(seed) {
  const random = generator(seed);
  const picks = Array.from({ length: 20 }, () => random.pick(SERVICE_SHAPES));
  return [...new Set(picks)].map((shape) => itemOf(30 * picks.filter((pick) => pick === shape).length, ...shape));
}
