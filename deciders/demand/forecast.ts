import { demandSizeOf } from "../../projections/history.ts";
import { once } from "../../schemas/memo.ts";
import type { NodePool } from "../../schemas/objects/node-pool.ts";
import type { Pod, PodShape } from "../../schemas/objects/pod.ts";
import { movableOn } from "../core/pods.ts";
import type { View } from "../core/view.ts";

/** More would make a pass dear, and a pool that large has slack enough. */
const MOST_PODS = 200;
/** The newest pods stand for those to come. */
const SAMPLED_PODS = 24;

/** Rules about other pods are left out, since those pods do not exist yet. */
const plainShapeOf = once(({ spread, podAffinity, podAntiAffinity, ...shape }: PodShape): PodShape => shape);

/** The pool's newest pods, and those that are pending for it. */
export function modelsOf({ machines }: View, pool: NodePool, pending: readonly Pod[]): Pod[] {
  const bound = machines
    .filter((machine) => machine.pool === pool)
    .sort((a, b) => (b.clock?.lastPodEventAtMs ?? 0) - (a.clock?.lastPodEventAtMs ?? 0))
    .slice(0, SAMPLED_PODS)
    .flatMap(movableOn);
  return [...pending, ...bound]
    .filter(({ shape }) => demandSizeOf(shape.requests) > 0)
    .sort((a, b) => (b.createdAtMs ?? 0) - (a.createdAtMs ?? 0))
    .slice(0, SAMPLED_PODS);
}

/** No real pod is without a namespace. */
export const isForecast = ({ namespace }: Pod): boolean => namespace === "";

/** Pods that do not exist, like the models, whose sizes come to `size` at most. */
export function forecastPods(models: readonly Pod[], size: number): Pod[] {
  const pods: Pod[] = [];
  for (let left = size, model; (model = models[pods.length % models.length]) && pods.length < MOST_PODS;) {
    left -= demandSizeOf(model.shape.requests);
    if (left < 0) break;
    const name = `forecast ${pods.length}`;
    const status = { phase: "Pending", ready: false } as const;
    pods.push({ namespace: "", name, uid: name, labels: {}, shape: plainShapeOf(model.shape), status });
  }
  return pods;
}
