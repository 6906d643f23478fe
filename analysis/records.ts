import { ExportLog } from "../log/embedded/export-log.ts";
import type { Log } from "../log/log.ts";
import { commandId, isAction } from "../schemas/commands/index.ts";
import type { Decision } from "../schemas/decisions.ts";
import { InputError } from "../schemas/errors.ts";
import { EVENT_TYPES, type LogRecord } from "../schemas/records.ts";
import { HOUR } from "../schemas/values/time.ts";
import { lookBack, namesOf, type Directory } from "./directory.ts";
import { namesInCommand, namesInEvent } from "./mentions.ts";
import { unknownName } from "./near.ts";
import { lastHeader, Sieve, sift, timesOf } from "./sift.ts";
import { momentOfLog, readUntil, spanOf } from "./source.ts";
import { summarizeDecision, summarizeEvent } from "./summaries.ts";
import type { When } from "./time.ts";

export interface RecordFilter {
  since?: When;
  until?: When;
  /** A Node, NodeClaim or instance. */
  node?: string;
  types?: readonly string[];
  follow?: boolean;
  signal?: AbortSignal;
}

/** As kubectl and Kerf print a kind before a name. */
const KIND_PREFIX = /^(node|nodeclaim(\.karpenter\.sh)?)[/ ]/i;

/** Picks the records about a machine: its Node, claim, instance and pods, and their commands and outcomes. */
class MachineFilter {
  readonly #unanswered = new Set<string>();

  constructor(
    private name: string,
    readonly directory: Directory,
  ) {}

  get names(): string[] {
    return [this.name, ...(this.directory.machines.get(this.name) ?? []).flatMap(namesOf)];
  }

  get awaitsOutcome(): boolean {
    return this.#unanswered.size > 0;
  }

  readonly isAbout = (name: string | undefined): boolean =>
    name === this.name ||
    (name !== undefined && (this.directory.machines.get(this.name) ?? []).some((each) => namesOf(each).includes(name)));

  commandsIn({ commands }: Decision): number[] {
    return commands.flatMap((command, index) => (namesInCommand(command).some(this.isAbout) ? index : []));
  }

  /** Must see the records in order. */
  takes(record: LogRecord): boolean {
    this.directory.add(record);
    // A node that is followed may be yet to come.
    if (record.type === "NodeAdded") this.name = this.directory.fullNameOf(this.name) ?? this.name;
    if (record.type === "Outcome") return this.#unanswered.delete(record.data.id);
    if (record.type === "WriterStarted") this.#unanswered.clear();
    if (record.type !== "Decision") return namesInEvent(record).some(this.isAbout);
    const { sawSeq, verdicts, cleared } = record.data;
    const commands = this.commandsIn(record.data);
    for (const [index, command] of record.data.commands.entries())
      if (commands.includes(index) && isAction(command)) this.#unanswered.add(commandId(sawSeq, index));
    const subjects = [...verdicts.flatMap(({ subjects }) => subjects), ...cleared];
    return commands.length > 0 || subjects.some(({ kind, name }) => kind !== "NodePool" && this.isAbout(name));
  }
}

/** A claim's first records come before its Node has a name, so the names are gathered beforehand. */
async function filterFor(log: Log, text: string, follow: boolean): Promise<MachineFilter> {
  const name = text.replace(KIND_PREFIX, "");
  // Sifting, unlike reading, would pass over the cut.
  if (!follow && log instanceof ExportLog) await log.checkWhole();
  const { directory } = await lookBack((sieve) => sift(log, sieve, {}), name);
  const fullName = directory.fullNameOf(name);
  if (follow || fullName !== undefined) return new MachineFilter(fullName ?? name, directory);
  const { state } = await momentOfLog(log, { warn: () => undefined });
  directory.addState(state);
  throw unknownName("Node, NodeClaim or instance", name, directory.machines.keys());
}

function typeNamed(text: string): string {
  const type = EVENT_TYPES.find((known) => known.toLowerCase() === text.toLowerCase());
  if (type) return type;
  throw new InputError(`--type: ${JSON.stringify(text)} is not one of ${EVENT_TYPES.toSorted().join(", ")}`);
}

/** The records that pass a filter, in batches, and a way to sum each up. */
export async function selectRecords(log: Log, filter: RecordFilter) {
  const { since, follow = false, signal } = filter;
  const types = filter.types && new Set(filter.types.map(typeNamed));
  const { sinceMs, untilMs } = await spanOf(log, filter);
  const machine = filter.node === undefined ? undefined : await filterFor(log, filter.node, follow);
  const timeOf = (since ?? filter.until) ? await timesOf(log) : ({ atMs }: LogRecord) => atMs;
  const passes = (record: LogRecord) =>
    (machine?.takes(record) ?? true) && timeOf(record) >= sinceMs && (types?.has(record.type) ?? true);

  /** Of one machine's records only a few need decoding. An outcome may answer a command from before `since`. */
  async function* sifted(only: MachineFilter, lastSeq: number) {
    const sieve = new Sieve(only.names, ["WriterStarted"]);
    for await (const records of sift(log, sieve, { from: since && { sinceMs: sinceMs - HOUR }, lastSeq })) {
      const batch: LogRecord[] = [];
      for (const record of records) {
        sieve.isDone = timeOf(record) > untilMs;
        if (!sieve.isDone && passes(record)) batch.push(record);
        sieve.want("Outcome", only.awaitsOutcome);
      }
      yield batch;
    }
  }
  async function* batches() {
    const afterSeq = machine && ((await lastHeader(log))?.seq ?? 0);
    if (machine && afterSeq) yield* sifted(machine, afterSeq);
    if (machine && !follow) return;
    const from = afterSeq === undefined ? since && { sinceMs } : { afterSeq };
    for await (const records of readUntil(log, { from, follow, signal }, { untilMs })) yield records.filter(passes);
  }
  const summarize = (record: LogRecord): string =>
    machine && record.type === "Decision"
      ? summarizeDecision(record.data, { commands: machine.commandsIn(record.data), isAbout: machine.isAbout })
      : summarizeEvent(record);
  return { batches: batches(), summarize };
}
