import { decide } from "../../deciders/decide.ts";
import { decisionOf } from "../../deciders/decision.ts";
import { encode } from "../../log/codec.ts";
import { StateBuilder } from "../../projections/state-builder.ts";
import type { MutableState } from "../../projections/state.ts";
import { foldRead } from "../../runtime/journal.ts";
import type { Decision } from "../../schemas/decisions.ts";
import { TABLE_NAMES } from "../../schemas/keyframe.ts";
import type { Event, LogRecord } from "../../schemas/records.ts";
import { canonicalJson } from "../../schemas/values/canonical.ts";
import { VERSION } from "../../schemas/version.ts";
import { Censor } from "./censor.ts";
import { Hider } from "./hider.ts";
import { Pseudonyms } from "./pseudonyms.ts";
import { PROSE_FIELDS } from "./rules.ts";
import type { Survey } from "./survey.ts";

export { Survey } from "./survey.ts";

const isProse = (key: string, value: unknown): boolean =>
  typeof value === "string" && (key === "digest" || PROSE_FIELDS.includes(key));

const withoutProse = (value: unknown): string =>
  canonicalJson(JSON.parse(JSON.stringify([value], (key, part: unknown) => (isProse(key, part) ? "" : part))));

/** Whether they do the same things to the same objects for the same reasons, in whatever words. */
const areAlike = (a: unknown, b: unknown): boolean => withoutProse(a) === withoutProse(b);

/** Puts the advice of a restored keyframe in the words that the next pass will compare it with. */
function reword(state: MutableState): void {
  if (state.facts.advice.length === 0) return;
  const { commands } = decide(state);
  if (areAlike(commands, state.facts.advice)) state.facts.advice = commands;
}

/**
 * Rewrites a log's records, in order, with every name hidden. Numbers and times stay, and the chain is new.
 *
 * Each decision is also made again on the hidden names. Where the two are alike the new one is written, for its wording
 * is exactly what a replay will produce. Where they are not, the recorded one stands, and a replay shows that.
 */
export class Anonymizer {
  readonly names: Pseudonyms;
  /** The ticks after which this version decides otherwise than the log says. */
  differences = 0;
  readonly #hider: Hider;
  readonly #builder = new StateBuilder();
  /** The first keyframe of a suffix, until it is whole. */
  #held: LogRecord[] = [];
  #pass?: { epoch: number; decision: Decision | undefined };
  /** By table, the rows that the keyframe being written still lacks. */
  readonly #unwritten = new Map<string, unknown[]>();
  #prev?: string;

  constructor(cluster: string, survey: Survey, key: Uint8Array) {
    this.names = new Pseudonyms(key);
    const censor = new Censor(this.names);
    this.#hider = new Hider(censor);
    survey.teach(censor, this.#hider, cluster);
  }

  /** The records to write for this one. */
  add(original: LogRecord): LogRecord[] {
    const hadState = this.#builder.state !== undefined;
    const record = { ...original, ...this.#hide(original), cluster: this.names.of(original.cluster) };
    foldRead(this.#builder, record);
    const { state } = this.#builder;
    if (state && record.type === "Tick")
      this.#pass = { epoch: record.epoch, decision: decisionOf(state, decide(state), VERSION) };
    this.#held.push(record);
    if (!state && record.type.startsWith("Keyframe")) return [];
    if (state && !hadState && record.type === "KeyframeEnded") reword(state);
    return this.flush();
  }

  /** What is left at the log's end. */
  flush(): LogRecord[] {
    return this.#held.splice(0).map((record) => {
      const prev = this.#prev ?? (record.prev && this.names.digest(record.prev).toString("hex"));
      const sealed = encode(this.#fromState(record), { ...record, prev }).record;
      this.#prev = sealed.hash;
      return sealed;
    });
  }

  #hide(record: LogRecord): Event {
    const pass = this.#pass;
    this.#pass = undefined;
    // Its rows are about to be replaced.
    if (record.type === "KeyframeChunk" && this.#builder.state)
      return { type: record.type, data: { table: record.data.table, rows: record.data.rows.map(() => null) } };
    const hidden = this.#hider.event(record);
    if (hidden.type !== "Decision") {
      if (pass?.decision && pass.epoch === record.epoch && record.type !== "WriterStarted") this.differences++;
      return hidden;
    }
    const again = pass?.decision && { ...pass.decision, version: hidden.data.version };
    if (again && areAlike(again, hidden.data)) return { type: "Decision", data: again };
    if (this.#builder.state) this.differences++;
    return hidden;
  }

  /** A keyframe must equal the fold of what was written. Each chunk keeps its size, so that no record's number changes. */
  #fromState(record: LogRecord): Event {
    const { state } = this.#builder;
    if (record.type === "KeyframeStarted") this.#unwritten.clear();
    if (!state || record.type !== "KeyframeChunk") return record;
    const { table, rows } = record.data;
    const name = TABLE_NAMES.find((known) => known === table);
    const unwritten = this.#unwritten.get(table) ?? (name ? state[name].entries() : [{ ...state.facts }]);
    this.#unwritten.set(table, unwritten);
    return { type: record.type, data: { table, rows: unwritten.splice(0, rows.length) } };
  }
}
