import type { Log } from "../log/log.ts";
import { commandId } from "../schemas/commands/index.ts";
import type { Decision } from "../schemas/decisions.ts";
import { InputError } from "../schemas/errors.ts";
import { EVENT_TYPES, type LogRecord } from "../schemas/records.ts";
import { Directory, namesOf } from "./directory.ts";
import { namesInCommand, namesInEvent } from "./mentions.ts";
import { unknownName } from "./near.ts";
import { lastTimeOf, readWhile } from "./source.ts";
import { summarizeDecision, summarizeEvent } from "./summaries.ts";
import { resolveWhen, type When } from "./time.ts";

export interface RecordFilter {
  since?: When;
  until?: When;
  /** A Node, NodeClaim or instance. */
  node?: string;
  types?: readonly string[];
  follow?: boolean;
  signal?: AbortSignal;
}

/** Picks the records about a machine: its Node, claim, instance and pods, and their commands and outcomes. */
class MachineFilter {
  readonly directory = new Directory();
  readonly #commandIds = new Set<string>();

  constructor(readonly name: string) {}

  readonly isAbout = (name: string | undefined): boolean =>
    name === this.name ||
    (name !== undefined && (this.directory.machines.get(this.name) ?? []).some((each) => namesOf(each).includes(name)));

  commandsIn({ commands }: Decision): number[] {
    return commands.flatMap((command, index) => (namesInCommand(command).some(this.isAbout) ? index : []));
  }

  /** Must see every record, in order. */
  takes(record: LogRecord): boolean {
    this.directory.add(record);
    if (record.type === "Outcome") return this.#commandIds.has(record.data.id);
    if (record.type !== "Decision") return namesInEvent(record).some(this.isAbout);
    const { sawSeq, verdicts, cleared } = record.data;
    const commands = this.commandsIn(record.data);
    for (const index of commands) this.#commandIds.add(commandId(sawSeq, index));
    const subjects = [...verdicts.flatMap(({ subjects }) => subjects), ...cleared];
    return commands.length > 0 || subjects.some(({ kind, name }) => kind !== "NodePool" && this.isAbout(name));
  }
}

/** A claim's first records come before its Node has a name, so the names are gathered beforehand. */
async function filterFor(log: Log, name: string, follow: boolean): Promise<MachineFilter> {
  const filter = new MachineFilter(name);
  for await (const records of log.read()) for (const record of records) filter.takes(record);
  const { machines } = filter.directory;
  if (!follow && !machines.has(name)) throw unknownName("Node, NodeClaim or instance", name, machines.keys());
  return filter;
}

function typeNamed(text: string): string {
  const type = EVENT_TYPES.find((known) => known.toLowerCase() === text.toLowerCase());
  if (type) return type;
  throw new InputError(`--type: ${JSON.stringify(text)} is not one of ${EVENT_TYPES.toSorted().join(", ")}`);
}

/** The records that pass a filter, in batches, and a way to sum each up. */
export async function selectRecords(log: Log, filter: RecordFilter) {
  const { since, until, follow = false, signal } = filter;
  const types = filter.types && new Set(filter.types.map(typeNamed));
  const lastMs = [since, until].some((when) => when && "offsetMs" in when) ? await lastTimeOf(log) : 0;
  const [sinceMs, untilMs] = [
    since ? resolveWhen(since, lastMs) : -Infinity,
    until ? resolveWhen(until, lastMs) : Infinity,
  ];
  if (sinceMs > untilMs) throw new InputError("--since is after --until");
  const machine = filter.node === undefined ? undefined : await filterFor(log, filter.node, follow);

  async function* batches() {
    const options = { from: since && { sinceMs }, follow, signal };
    for await (const records of readWhile(log, options, ({ atMs }) => atMs <= untilMs))
      yield records.filter((record) => (machine?.takes(record) ?? true) && (types?.has(record.type) ?? true));
  }
  const summarize = (record: LogRecord): string =>
    machine && record.type === "Decision"
      ? summarizeDecision(record.data, { commands: machine.commandsIn(record.data), isAbout: machine.isAbout })
      : summarizeEvent(record);
  return { batches: batches(), summarize };
}
