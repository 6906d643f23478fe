/** What failed launches keep a pool from launching: everything, or only what some pod asked for. */
import { FAILURES_TO_TRIP } from "../../projections/breakers.ts";
import type { State } from "../../projections/state.ts";
import { meets, type Ask } from "../../schemas/ask.ts";
import type { Breaker, Launch } from "../../schemas/launch.ts";
import { latest, memo } from "../../schemas/memo.ts";
import type { Pod, PodShape } from "../../schemas/objects/pod.ts";
import type { Offer } from "../../schemas/offer.ts";
import type { PoolObstacle } from "../../schemas/reasons/pending.ts";
import { amountOf } from "../../schemas/values/resources.ts";
import { formatTime, HOUR, MINUTE, SECOND, wholeSeconds } from "../../schemas/values/time.ts";
import { missingDeviceOf } from "../core/startup.ts";
import type { View } from "../core/view.ts";
import { isWithin, labelKeysOf, selectorsOf } from "./asks.ts";

const JOIN_REST = { firstMs: 5 * MINUTE, longestMs: HOUR };
/** A trial of a device costs half an hour of a node that often is a dear one. */
const DEVICE_REST = { firstMs: 15 * MINUTE, longestMs: 4 * HOUR };
/** Time for the pods that only shared a failed node to be planned apart from the one that chose it. */
const PARTING_MS = 15 * SECOND;

export const isTripped = (breaker: Breaker | undefined): breaker is Breaker =>
  (breaker?.failures ?? 0) >= FAILURES_TO_TRIP;

function restsUntilMs({ ask, failures, trips, lastAtMs }: Breaker): number {
  const isForDevice = ask?.resource !== undefined;
  if (failures < FAILURES_TO_TRIP) return lastAtMs + (ask && !isForDevice ? PARTING_MS : 0);
  const { firstMs, longestMs } = isForDevice ? DEVICE_REST : JOIN_REST;
  return lastAtMs + Math.min(firstMs * 2 ** Math.min(trips - 1, 4), longestMs);
}

/** Whether the launch is of the breaker's kind, and has not been counted as a failure. */
function isOfKind(state: State, { pool, ask }: Breaker, { plan, cancelled }: Launch): boolean {
  return plan?.pool === pool && cancelled !== "overdue" && (!ask || isWithin(state, ask, plan));
}

const isTrialOf = (state: State, breaker: Breaker, launch: Launch): boolean =>
  launch.startedAtMs >= restsUntilMs(breaker) && isOfKind(state, breaker, launch);

function hasJoined({ claims, nodes }: State, launch: Launch): boolean {
  const claim = claims.get(launch.claim);
  const node = nodes.get(claim?.nodeName ?? "");
  return !!claim && !!node && missingDeviceOf(node, claim) !== undefined;
}

/** Whether it allows only one launch. A trial that waits only for a device has shown that nodes join. */
export function isOnTrial(state: State, breaker: Breaker | undefined): breaker is Breaker {
  if (!isTripped(breaker)) return false;
  if (breaker.ask?.resource !== undefined) return true;
  return !state.launches.in(breaker.pool).some((each) => isTrialOf(state, breaker, each) && hasJoined(state, each));
}

/** A launch from before the rest counts too. Beside a trial, its failure would keep the trial's from being a new trip. */
function awaitsOutcome(state: State, breaker: Breaker): boolean {
  const isForDevice = breaker.ask?.resource !== undefined;
  return state.launches
    .in(breaker.pool)
    .some((each) => isOfKind(state, breaker, each) && (isForDevice || !hasJoined(state, each)));
}

function causeOf({ ask, failures, lastClaim }: Breaker): string {
  const nodes = failures === 1 ? "node" : `${failures} nodes`;
  const failure = ask?.resource === undefined ? "never joined" : `never reported ${ask.resource}`;
  return `its last ${nodes}${ask ? " of that kind" : ""} ${failure} (the latest was ${lastClaim})`;
}

/** What has tripped rests, longer each time, and then tries one node at a time until one succeeds. */
export function breakerObstacle(view: View, breaker: Breaker | undefined): PoolObstacle | undefined {
  if (!breaker) return undefined;
  const { state } = view;
  const untilMs = restsUntilMs(breaker);
  if (!view.reached(untilMs)) {
    const rests = breaker.ask ? "launches no such node" : "rests";
    const detail = `${causeOf(breaker)}, so it ${rests} until ${formatTime(wholeSeconds(untilMs))} or its next edit`;
    return { kind: "LaunchBreaker", detail };
  }
  return isOnTrial(state, breaker) && awaitsOutcome(state, breaker)
    ? { kind: "LaunchBreaker", detail: `${causeOf(breaker)}, so it tries one at a time` }
    : undefined;
}

export interface RestingAsk {
  ask: Ask;
  obstacle: PoolObstacle;
}

export const restingAsksOf = (view: View, pool: string): RestingAsk[] =>
  view.state.breakers.values().flatMap((breaker) => {
    const { ask } = breaker;
    const obstacle = ask && breaker.pool === pool && breakerObstacle(view, breaker);
    return obstacle ? { ask, obstacle } : [];
  });

const lastOffersLeft = latest<readonly Offer[]>();

/** Without the offers that do not join, and the devices that do not appear. The planner needs a lasting array. */
export function offersLeft(offers: readonly Offer[], resting: readonly RestingAsk[]): readonly Offer[] {
  if (resting.length === 0) return offers;
  const asks = resting.map(({ ask }) => ask);
  return lastOffersLeft(offers, asks, () =>
    offers.flatMap((offer) => {
      const lacks = asks.filter((ask) => meets(ask, offer)).map(({ resource }) => resource);
      if (lacks.includes(undefined)) return [];
      const allocatable = Object.entries(offer.allocatable).filter(([name]) => !lacks.includes(name));
      return lacks.length === 0 ? offer : { ...offer, allocatable: Object.fromEntries(allocatable) };
    }),
  );
}

/** What it returns names the rest that keeps from a pod an offer that it could run on. */
export function obstaclesAmong(offers: readonly Offer[], resting: readonly RestingAsk[]) {
  const found = new Map<PodShape, RestingAsk[]>();
  const keys = resting.length > 0 ? labelKeysOf(offers) : new Set<string>();
  const inTheWayOf = (pod: Pod) => {
    const own = { selectors: selectorsOf(pod, keys), requests: pod.shape.requests };
    return resting
      .filter(({ ask: { resource } }) => resource === undefined || amountOf(own.requests, resource) > 0)
      .filter(({ ask }) => offers.some((offer) => meets(ask, offer) && meets(own, offer)));
  };
  return (pod: Pod): PoolObstacle | undefined => memo(found, pod.shape, () => inTheWayOf(pod))[0]?.obstacle;
}

/** Whether it is of a kind that has failed to join, so that only the pods that it is for should wait for it. */
export const isDoubtful = (state: State, launch: Launch): boolean =>
  state.breakers.values().some((each) => each.ask && each.ask.resource === undefined && isTrialOf(state, each, launch));
