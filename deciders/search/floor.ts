/** The least that new nodes for some pods could cost, from their CPU and memory alone. It spares a search that cannot pay. */
import { requestsOf } from "../../projections/model/load.ts";
import type { State } from "../../projections/state.ts";
import { latest, memo } from "../../schemas/memo.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Offer } from "../../schemas/offer.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import type { PoolOffers } from "../offers/standings.ts";
import { daemonPodsOf, daemonsDue } from "../scheduling/daemons.ts";
import { hostOfOffer } from "../scheduling/host.ts";
import type { FreeResources } from "../scheduling/placement.ts";

/** Ways to weigh memory against CPU, in bytes to a millicore. Each gives a price that no fleet can beat. */
const WEIGHTS = [Infinity, ...[32, 16, 8, 4, 2, 1].map((gibibytes) => (gibibytes * 2 ** 30) / 1000)];
const MOST_TRIES = 1000;

interface Size extends FreeResources {
  offer: Offer;
}

/** The sizes that no other beats in price, CPU and memory at once, the dearest first. */
function unbeaten(sizes: readonly Size[]): Size[] {
  const kept: Size[] = [];
  for (const size of sizes.toSorted((a, b) => a.offer.priceMicros - b.offer.priceMicros))
    if (size.cpu > 0 && size.memory > 0 && !kept.some(({ cpu, memory }) => cpu >= size.cpu && memory >= size.memory))
      kept.push(size);
  return kept.reverse();
}

const lastSizes = latest<Size[]>();

/** Each type as its cheapest offer has it, less its DaemonSets. */
function sizesOf(state: State, pool: NodePool, offers: readonly Offer[]): Size[] {
  return lastSizes(offers, [pool, daemonPodsOf(state)], () => {
    const cheapest = new Map<string, Offer>();
    for (const offer of offers)
      if (offer.priceMicros < memo(cheapest, offer.instanceType, () => offer).priceMicros)
        cheapest.set(offer.instanceType, offer);
    return unbeaten(
      Array.from(cheapest.values(), (offer) => {
        const overhead = requestsOf(daemonsDue(state, hostOfOffer("", offer, pool.template.taints)));
        const free = (name: string) => amountOf(offer.allocatable, name) - (overhead.get(name) ?? 0);
        return { offer, cpu: free("cpu"), memory: free("memory") };
      }),
    );
  });
}

export class Floor {
  readonly #sizes: Size[];
  readonly #rates: { weight: number; rate: number }[];

  constructor(state: State, pools: readonly PoolOffers[]) {
    const sizes = (this.#sizes = unbeaten(pools.flatMap(({ pool, offers }) => sizesOf(state, pool, offers))));
    this.#rates = WEIGHTS.map((weight) => ({
      weight,
      rate: Math.min(...sizes.map(({ offer, cpu, memory }) => offer.priceMicros / (cpu + memory / weight))),
    }));
  }

  /** A lower bound on the price, as though fractions of machines could be bought. */
  bySlice(cpu: number, memory: number): number {
    let micros = 0;
    for (const { weight, rate } of this.#rates)
      micros = Math.max(micros, rate * (Math.max(cpu, 0) + Math.max(memory, 0) / weight));
    return Math.floor(micros);
  }

  /** The cheapest whole machines with that much room in all. Undefined if none costs `mostMicros` or less, or too many might. */
  cover(load: FreeResources, mostMicros: number): Offer[] | undefined {
    const chosen: Offer[] = [];
    let best: { offers?: Offer[]; micros: number } = { micros: mostMicros + 1 };
    let tries = 0;
    const extend = (from: number, cpu: number, memory: number, micros: number): void => {
      if (cpu <= 0 && memory <= 0) best = { offers: [...chosen], micros };
      else if (micros + this.bySlice(cpu, memory) < best.micros && tries++ < MOST_TRIES) {
        for (let at = from, size; (size = this.#sizes[at]); at++) {
          if (micros + size.offer.priceMicros >= best.micros) continue;
          chosen.push(size.offer);
          extend(at, cpu - size.cpu, memory - size.memory, micros + size.offer.priceMicros);
          chosen.pop();
        }
      }
    };
    extend(0, load.cpu, load.memory, 0);
    return tries > MOST_TRIES ? undefined : best.offers;
  }
}
