import { CallError } from "../../clients/call-error.ts";
import type { Cluster } from "./cluster.ts";
import type { Actor } from "./events.ts";

/** Carries one call to its server, which runs `serve`, and carries the answer back. */
export type Call = <T>(serve: () => T) => Promise<T>;

/** Anything thrown but a `CallError` is a fault of the world or a broken invariant: it ends the run, unseen by the caller. */
export function networkFor({ time, random, settings }: Cluster, caller: Actor): Call {
  const latency = random.stream(`latency of ${caller}`);
  const travel = (arrive: () => void) => time.after(latency.between(1, settings.callMs), arrive);
  return (serve) =>
    new Promise((resolve, reject) => {
      travel(() => {
        try {
          const answer = serve();
          travel(() => resolve(answer));
        } catch (error) {
          if (!(error instanceof CallError)) throw error;
          travel(() => reject(error));
        }
      });
    });
}
