import type { Foldable } from "../../projections/fold.ts";
import { commandId, isAction, type Command } from "../../schemas/commands/index.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { isAlert, type Subject, type Verdict } from "../../schemas/verdicts.ts";
import type { Sieve } from "../sift.ts";
import { summarizeCommand, summarizeResult, summarizeVerdict } from "../summaries.ts";
import type { Step, Topic } from "./explanation.ts";

/** They only repeat a verdict to the cluster. */
const ECHOES: readonly Command["type"][] = [
  "ShowVerdict",
  "ShowHealth",
  "ShowRebalanceAdvice",
  "ReportClaim",
  "ReportPool",
  "ReportBuffer",
  "ReportOverlay",
];

const TOPICS: Partial<Record<Command["type"], Topic>> = {
  Provision: "launch",
  LaunchInstance: "launch",
  Repack: "decision",
  Disrupt: "decision",
  CancelLaunch: "decision",
  DemoteNode: "decision",
  EvictPod: "eviction",
  SurgePod: "eviction",
  ReturnPod: "eviction",
  DeletePod: "eviction",
  ForceOutPod: "eviction",
  TerminateInstance: "termination",
  ForceTermination: "termination",
  MarkOutOfService: "termination",
  AdvanceRemoval: "routine",
  CompleteRemoval: "routine",
  StampClaim: "routine",
  MarkDrift: "routine",
  SetFinalizer: "routine",
  DeleteObject: "routine",
  FixAttempt: "routine",
  NumberAttempt: "routine",
  RecordLaunch: "routine",
  TagInstance: "routine",
  CreateClaim: "routine",
  RegisterNode: "routine",
  NominatePods: "routine",
  BindPod: "routine",
  OpenNode: "routine",
  InitializeNode: "routine",
};

export interface Interest {
  command(command: Command, id: string): boolean;
  subject(subject: Subject): boolean;
  /** A verdict as it is to be told. */
  retell?(verdict: Verdict): Verdict;
}

/** The steps in one thing's history, each command with its outcome. */
export class Trail {
  readonly steps: Step[] = [];
  readonly #unanswered = new Map<string, Step>();
  /** By matter, the last thing noted, so that news is told once. */
  readonly #told = new Map<string, string>();

  /** An outcome need not name what its command was about, so the sieve takes them all while one is awaited. */
  constructor(private readonly sieve: Sieve) {
    sieve.types.add("WriterStarted");
  }

  get awaitsOutcome(): boolean {
    return this.#unanswered.size > 0;
  }

  note({ seq, atMs }: Pick<Foldable, "seq" | "atMs">, topic: Topic, summary: string, matter?: string): Step {
    const step = { seq, at: formatTime(atMs), topic, summary };
    if (matter === undefined || this.#told.get(matter) !== summary) this.steps.push(step);
    if (matter !== undefined) this.#told.set(matter, summary);
    return step;
  }

  /** Takes what is of interest from decisions and outcomes. */
  follow(record: Foldable, interest: Interest): void {
    this.#follow(record, interest);
    this.sieve.want("Outcome", this.awaitsOutcome);
  }

  #follow(record: Foldable, interest: Interest): void {
    if (record.type === "WriterStarted") this.#unanswered.clear();
    if (record.type === "Outcome") {
      const { id, result, requestId } = record.data;
      const step = this.#unanswered.get(id);
      if (step) step.outcome = { seq: record.seq, result, summary: summarizeResult(record.data), requestId };
      this.#unanswered.delete(id);
    }
    if (record.type !== "Decision") return;
    const { verdicts, commands, sawSeq, advice } = record.data;
    for (const { subjects, verdict } of verdicts) {
      // The commands tell of a removal's steps, though not of what held them up.
      const isPlainStep = verdict.progress && !verdict.progress.hold && !isAlert(verdict);
      if (!isPlainStep && subjects.some((subject) => interest.subject(subject)))
        this.note(
          record,
          "verdict",
          `Verdict: ${summarizeVerdict(interest.retell?.(verdict) ?? verdict, record.atMs)}`,
        );
    }
    commands.forEach((command, index) => {
      const id = commandId(sawSeq, index);
      if (ECHOES.includes(command.type) || !interest.command(command, id)) return;
      const summary = `${advice ? "Advice" : "Command"}: ${summarizeCommand(command)}`;
      const step = this.note(record, TOPICS[command.type] ?? "other", summary, advice ? "advice" : undefined);
      step.commandId = id;
      if (!advice && isAction(command)) this.#unanswered.set(id, step);
    });
  }
}
