import { CallError } from "../../clients/call-error.ts";
import { SECOND } from "../../schemas/values/time.ts";
import type { Random } from "../random.ts";
import type { VirtualTime } from "../time/virtual-time.ts";
import type { Call } from "../world/network.ts";
import { LATEST_CALL_MS, type Weather } from "./weather.ts";

const TIMEOUT_MS = 10 * SECOND;

/** Calls as the weather lets them through. One that times out lands at once, late, or never. */
export function unreliable(call: Call, weather: Weather, time: VirtualTime, random: Random): Call {
  const fail = (afterMs: number, error: CallError) =>
    new Promise<never>((_, reject) => time.after(afterMs, () => reject(error)));
  return (serve) => {
    if (weather.throttling > 0 && random.chance(weather.throttling))
      return fail(random.between(1, SECOND), new CallError("throttled", "TooManyRequests", "Rate exceeded"));
    if (weather.timeouts === 0 || !random.chance(weather.timeouts)) return call(serve);
    const landsInMs = random.pick([0, random.between(0, LATEST_CALL_MS), Infinity]);
    if (landsInMs < Infinity) time.after(landsInMs, () => void call(serve).catch(() => undefined));
    return fail(random.between(1, TIMEOUT_MS), new CallError("unknown", "Timeout", "No answer came in time"));
  };
}
