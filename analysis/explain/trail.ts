import type { Foldable } from "../../projections/fold.ts";
import { commandId, type Command } from "../../schemas/commands/index.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { isAlert, type Subject } from "../../schemas/verdicts.ts";
import { summarizeCommand, summarizeResult, summarizeVerdict } from "../summaries.ts";
import type { Step } from "./explanation.ts";

/** They only repeat a verdict to the cluster. */
const ECHOES: readonly Command["type"][] = [
  "ShowVerdict",
  "ShowHealth",
  "ShowRebalanceAdvice",
  "ReportClaim",
  "ReportPool",
];

export interface Interest {
  command(command: Command, id: string): boolean;
  subject(subject: Subject): boolean;
}

/** The steps in one thing's history, each command with its outcome. */
export class Trail {
  readonly steps: Step[] = [];
  readonly #unanswered = new Map<string, Step>();
  /** By topic, the last thing noted, so that news is told once. */
  readonly #told = new Map<string, string>();

  note({ seq, atMs }: Pick<Foldable, "seq" | "atMs">, summary: string, topic?: string): Step {
    const step = { seq, at: formatTime(atMs), summary };
    if (topic === undefined || this.#told.get(topic) !== summary) this.steps.push(step);
    if (topic !== undefined) this.#told.set(topic, summary);
    return step;
  }

  /** Takes what is of interest from decisions and outcomes. */
  follow(record: Foldable, interest: Interest): void {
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
        this.note(record, `Verdict: ${summarizeVerdict(verdict, record.atMs)}`);
    }
    commands.forEach((command, index) => {
      const id = commandId(sawSeq, index);
      if (ECHOES.includes(command.type) || !interest.command(command, id)) return;
      const summary = `${advice ? "Advice" : "Command"}: ${summarizeCommand(command)}`;
      const step = this.note(record, summary, advice ? "advice" : undefined);
      step.commandId = id;
      if (!advice) this.#unanswered.set(id, step);
    });
  }
}
