export const sum = (amounts: readonly number[]): number => amounts.reduce((a, b) => a + b, 0);

/** Whole amounts in proportion to the weights, which add up to `total` exactly. The largest remainders are rounded up. */
export function apportion(total: number, weights: readonly number[]): number[] {
  const all = sum(weights);
  if (all === 0) return weights.map(() => 0);
  const parts = weights.map((weight) => (total * weight) / all).map((exact) => ({ exact, whole: Math.floor(exact) }));
  const left = total - sum(parts.map(({ whole }) => whole));
  for (const part of parts.toSorted((a, b) => (b.exact % 1) - (a.exact % 1)).slice(0, left)) part.whole++;
  return parts.map(({ whole }) => whole);
}

/** The same in whole cents. */
export const apportionDollars = (dollars: number, weights: readonly number[]): number[] =>
  apportion(Math.round(dollars * 100), weights).map((cents) => cents / 100);
