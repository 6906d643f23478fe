import { memo } from "../../schemas/memo.ts";
import type { Offer } from "../../schemas/offer.ts";
import type { PoolOffers } from "../offers/standings.ts";
import { addTo } from "../scheduling/counts.ts";
import type { PlannedLaunch } from "../scheduling/plan-types.ts";

const familyOf = ({ instanceType }: Offer): string => instanceType.slice(0, instanceType.indexOf("."));
const narrowed = new WeakMap<readonly Offer[], Map<string, Offer[]>>();

/** The two instance families that these launches spend most on. */
export function mainFamiliesOf(launches: readonly PlannedLaunch[]): string[] {
  const spent = new Map<string, number>();
  for (const { offer } of launches) addTo(spent, familyOf(offer), offer.priceMicros);
  return [...spent]
    .sort(([, a], [, b]) => b - a)
    .slice(0, 2)
    .map(([family]) => family);
}

export function ofFamily(pools: readonly PoolOffers[], family: string | undefined): readonly PoolOffers[] {
  if (family === undefined) return pools;
  return pools.flatMap((pool) => {
    const byFamily = memo(narrowed, pool.offers, () => new Map());
    const offers = memo(byFamily, family, () => pool.offers.filter((offer) => familyOf(offer) === family));
    return offers.length > 0 ? [{ ...pool, offers }] : [];
  });
}
