import type { Orders, Pin } from "../../schemas/fleet/orders.ts";
import type { ClassResolution } from "../../schemas/objects/class-resolution.ts";
import { sameValue } from "../../schemas/values/canonical.ts";
import { isManaging, type State } from "../state.ts";

/** An observer takes no orders, even on a log in which a manager has recorded some. */
export const ordersOf = (state: State): Orders | undefined =>
  isManaging(state) ? state.facts.fleet?.orders : undefined;

export const pinOf = (state: State, nodeClass: string): Pin | undefined =>
  ordersOf(state)?.pins.find((pin) => pin.nodeClass === nodeClass);

/** Whether a class was looked up under the pin that it has now. If not, nothing may be launched from it. */
export function followsPin(state: State, resolution: ClassResolution): boolean {
  const pin = pinOf(state, resolution.name);
  if (!pin) return resolution.pin === undefined;
  return resolution.pin === pin.id || (!pin.terms && sameValue(pin.images, resolution.images));
}

/** Whether a launch that was fixed earlier names an image that its class's pin rules out. */
export function breaksPin(state: State, nodeClass: string, imageId: string): boolean {
  if (!pinOf(state, nodeClass)) return false;
  const resolution = state.resolutions.get(nodeClass);
  return !resolution || !followsPin(state, resolution) || !resolution.images.some(({ id }) => id === imageId);
}
