import type { Offer, Stock } from "../../../schemas/offer.ts";
import type { Rejection } from "../../../schemas/reasons/rejections.ts";
import { addTo } from "../counts.ts";

/** What one plan has drawn from each stock, by its key. Pools share a stock, unlike a limit. */
export type Drawn = Map<string, number>;

const drawOf = ({ priceMicros }: Offer, { unit }: Stock): number => (unit === "instances" ? 1 : priceMicros);

export function stockRejection(drawn: Drawn, offer: Offer): Rejection | undefined {
  const { stock } = offer;
  if (!stock) return undefined;
  const [needed, left] = [drawOf(offer, stock), stock.left - (drawn.get(stock.key) ?? 0)];
  return needed > left ? { kind: "LimitReached", resource: stock.key, needed, left } : undefined;
}

/** Takes one launch of the offer from its stock, or gives it back. */
export function draw(drawn: Drawn, offer: Offer, sign: 1 | -1): void {
  if (offer.stock) addTo(drawn, offer.stock.key, sign * drawOf(offer, offer.stock));
}
