/** The incidents of `chaos` that look like dead nodes, and mostly are not. */
import type { Random } from "../../random.ts";

/** Kubelets lose the API server together, and return within seconds or in dribs and drabs. One may never. */
export function outage(random: Random, second: number, pools: readonly string[]): object[] {
  const reach = random.pick([
    {},
    {},
    { zone: `us-east-1${random.pick(["a", "b", "c"])}` },
    { pool: random.pick(pools) },
  ]);
  const cutOff = {
    ...reach,
    ...random.pick([{ count: 2 }, { count: 3 }, {}, {}]),
    for: `${random.between(120, 900)}s`,
    returnOver: `${random.pick([10, 30, 120, 400])}s`,
    neverReturn: random.pick([0, 0, 1]),
  };
  return [{ at: `${second}s`, cutOff }];
}

/** One kubelet is away for just long enough to be missed, again and again. */
export function blips(random: Random, second: number): object[] {
  const [away, period] = [random.between(58, 80), random.between(100, 280)];
  const killKubelet = { for: `${away}s`, times: random.between(3, 6), every: `${period}s` };
  return [{ at: `${second}s`, killKubelet }];
}
