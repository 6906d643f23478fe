import type { RequestOf } from "../../schemas/api/routes.ts";
import { HOUR } from "../../schemas/values/time.ts";
import type { Waste } from "../../schemas/waste.ts";
import type { Moment } from "../source.ts";
import { whenOf } from "../time.ts";
import type { Findings } from "../waste/findings.ts";
import { groupingOf } from "../waste/grouping.ts";

/** A trial of the present stands for this many times what it took, so that trials take a tenth of a core at most. */
const REUSE_FACTOR = 9;
const QUICK_MS = 100;

/** A moment to try, which is read only if it has not been tried. */
export interface Occasion {
  /** The same for as long as the moment is. */
  version: number;
  /** Of a log that may grow. */
  isPresent: boolean;
  read: () => Moment | Promise<Moment>;
}

interface Tried {
  version: number;
  untilMs: number;
  moment: Moment;
  findings: Findings;
}

/** Answers as `kerf waste` does. It makes one trial at a time, and keeps the last of the present and of any other time. */
export class Trials {
  readonly #kept = new Map<boolean, Tried>();
  #queue: Promise<unknown> = Promise.resolve();

  async waste(query: RequestOf<"waste">["query"], occasion: Occasion, signal: AbortSignal): Promise<Waste> {
    const [by, since = { offsetMs: -HOUR }] = [groupingOf("by", query.by), whenOf("since", query.since)];
    const turn = this.#queue.then(() => this.#try(occasion, signal));
    this.#queue = turn.catch(() => undefined);
    const { moment, findings } = await turn;
    return (await import("../waste/index.ts")).wasteOf(moment, { by, since, findings, signal });
  }

  async #try({ version, isPresent, read }: Occasion, signal: AbortSignal): Promise<Tried> {
    signal.throwIfAborted();
    const { findingsOf } = await import("../waste/findings.ts");
    const [kept, startMs] = [this.#kept.get(isPresent), performance.now()];
    if (kept && (kept.version === version || (isPresent && startMs < kept.untilMs))) return kept;
    this.#kept.delete(isPresent);
    const moment = await read();
    const findings = await findingsOf(moment.state, { signal });
    const endMs = performance.now();
    const tried = { version, moment, findings, untilMs: endMs + REUSE_FACTOR * (endMs - startMs - QUICK_MS) };
    this.#kept.set(isPresent, tried);
    return tried;
  }
}
