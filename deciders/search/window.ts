import type { Machine } from "../../projections/machines.ts";
import { shapeKeyOf } from "../../schemas/objects/shared-pod.ts";
import { movableOn } from "../core/pods.ts";

const WINDOW = { fewestNodes: 6, pods: 1000, shapes: 120 };

/** The first of these nodes that a repack takes on: about twenty times what the budget allows at once, and what one pass can work out. */
export function windowOf(machines: readonly Machine[], allowed: number): Machine[] {
  const window = machines.slice(0, Math.max(Math.min(20 * allowed, 200), 20));
  const shapes = new Set<string>();
  let pods = 0;
  const end = window.findIndex((machine, index) => {
    const own = movableOn(machine);
    pods += own.length;
    for (const { shape } of own) shapes.add(shapeKeyOf(shape));
    return index >= WINDOW.fewestNodes && (pods > WINDOW.pods || shapes.size > WINDOW.shapes);
  });
  return end < 0 ? window : window.slice(0, end);
}
