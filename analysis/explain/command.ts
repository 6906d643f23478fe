import { commandId, isAction, type Command } from "../../schemas/commands/index.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { formatTimeNear } from "../../schemas/values/time.ts";
import { namesInCommand } from "../mentions.ts";
import { plannedIn } from "../plan.ts";
import type { Moment } from "../source.ts";
import { summarizeCommand, summarizeResult } from "../summaries.ts";
import { explanation, type Explanation } from "./explanation.ts";
import { accountOf } from "./launch.ts";
import { PlanFinder } from "./repack.ts";
import { Trail } from "./trail.ts";

const REASONS_LISTED = 5;
/** A plan's history keeps to these. Each of its nodes has the rest. */
const MILESTONES: readonly Command["type"][] = [
  "LaunchInstance",
  "EndLaunch",
  "CancelLaunch",
  "RollBackRemoval",
  "TerminateInstance",
];

const planNamedBy = (command: Command): string | undefined =>
  command.type === "Disrupt" || command.type === "EndPlan" ? command.plan : undefined;

function reasonsIn(command: Command, nowMs: number): string[] {
  if (command.type === "RollBackRemoval") return [describeReason(command.because, nowMs)];
  if (command.type === "Repack")
    return [...new Set(command.remove.map(({ reason }) => describeReason(reason, nowMs)))].slice(0, REASONS_LISTED);
  if (command.type !== "Disrupt") return [];
  return command.remove.map((each) => `${each.node ?? each.instanceId}: ${describeReason(each.reason, nowMs)}`);
}

/** Follows the workflows that a command opened, each until it ends. */
class Workflows {
  readonly #open: (string | undefined)[][] = [];

  open(command: Command): void {
    if (command.type === "Disrupt")
      this.#open.push(...command.remove.map((each) => [each.instanceId, each.node, each.claim]));
    this.#open.push(...plannedIn([command]).map(({ claim }) => [claim]));
  }

  takes(command: Command): boolean {
    const names = namesInCommand(command).filter(Boolean);
    const at = this.#open.findIndex((own) => names.some((name) => own.includes(name)));
    if (at >= 0 && ["CompleteRemoval", "RollBackRemoval", "EndLaunch"].includes(command.type)) this.#open.splice(at, 1);
    return at >= 0;
  }
}

/** Undefined if the log holds no such command. */
export async function explainCommand(moment: Moment, id: string): Promise<Explanation | undefined> {
  const { state } = moment;
  const trail = new Trail();
  const workflows = new Workflows();
  let found: { command: Command; seq: number; atMs: number; advice: boolean; version: string } | undefined;
  let outcome = "No outcome is recorded for it.";
  for await (const records of moment.history()) {
    for (const record of records) {
      if (record.type === "Decision") {
        const { commands, sawSeq, advice, version } = record.data;
        const command = commands.find((_, index) => commandId(sawSeq, index) === id);
        if (command) found = { command, seq: record.seq, atMs: record.atMs, advice, version };
        if (command && !advice) workflows.open(command);
      }
      if (record.type === "Decision")
        for (const command of record.data.commands) if (planNamedBy(command) === id) workflows.open(command);
      if (record.type === "Outcome" && record.data.id === id)
        outcome = `Its outcome, in record ${record.seq}, is: ${summarizeResult(record.data)}.`;
      if (found)
        trail.follow(record, {
          command: (command, own) =>
            own === id ||
            planNamedBy(command) === id ||
            (workflows.takes(command) && (found?.command.type !== "Repack" || MILESTONES.includes(command.type))),
          subject: () => false,
        });
    }
  }
  if (!found) return undefined;
  const { command, seq, atMs, advice, version } = found;
  const planId = command.type === "Repack" ? id : planNamedBy(command);
  const plans = new PlanFinder((_, own) => own === planId);
  for await (const records of planId === undefined ? [] : moment.history())
    for (const record of records) plans.add(record);
  const fate = advice ? ["It was advice, and nothing was carried out."] : isAction(command) ? [outcome] : [];
  return explanation(state, {
    kind: "Command",
    name: id,
    basis: "recorded",
    message: `${summarizeCommand(command)}. Kerf ${version} decided it at ${formatTimeNear(atMs, state.nowMs)} (record ${seq}).`,
    notes: [...reasonsIn(command, state.nowMs), ...fate],
    launches: plannedIn([command]).map(accountOf),
    plan: plans.account,
    history: trail.steps,
  });
}
