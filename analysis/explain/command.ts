import { commandId, isAction, type Command } from "../../schemas/commands/index.ts";
import { describeReason } from "../../schemas/reasons/wording.ts";
import { formatTimeNear } from "../../schemas/values/time.ts";
import { namesInCommand } from "../mentions.ts";
import { launchedLater, plannedIn } from "../plan.ts";
import { Sieve } from "../sift.ts";
import type { Moment } from "../source.ts";
import { summarizeCommand, summarizeResult } from "../summaries.ts";
import { editsBehind, MAIN_TOPICS } from "./causes.ts";
import { followsExternalEnd } from "./ending.ts";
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
  command.type === "Disrupt" || command.type === "Provision" || command.type === "EndPlan" ? command.plan : undefined;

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
    const later = launchedLater(command);
    this.#open.push(...plannedIn([command]).flatMap((launch) => (later.includes(launch) ? [] : [[launch.claim]])));
  }

  get areOpen(): boolean {
    return this.#open.length > 0;
  }

  takes(command: Command): boolean {
    const names = namesInCommand(command).filter(Boolean);
    const at = this.#open.findIndex((own) => names.some((name) => own.includes(name)));
    if (at >= 0 && ["CompleteRemoval", "RollBackRemoval", "EndLaunch"].includes(command.type)) this.#open.splice(at, 1);
    return at >= 0;
  }
}

/** A decision directly follows the tick that its commands are named for. */
const fromTickOf = (id: string) => ({ afterSeq: Number.parseInt(id) });

async function findCommand(moment: Moment, id: string) {
  const sieve = new Sieve([], ["Decision"]);
  for await (const records of moment.sift(sieve, fromTickOf(id))) {
    for (const { type, data, seq, atMs } of records) {
      if (type !== "Decision") continue;
      const command = data.commands.find((_, index) => commandId(data.sawSeq, index) === id);
      return command && { command, seq, atMs, advice: data.advice, version: data.version };
    }
  }
  return undefined;
}

/** Undefined if the log holds no such command. */
export async function explainCommand(moment: Moment, id: string): Promise<Explanation | undefined> {
  const { state } = moment;
  const found = await findCommand(moment, id);
  if (!found) return undefined;
  const { command, seq, atMs, advice, version } = found;
  const planId = command.type === "Repack" ? id : planNamedBy(command);
  const sieve = new Sieve([], ["Decision"]);
  const trail = new Trail(sieve);
  const workflows = new Workflows();
  const plans = new PlanFinder((_, own) => own === planId);
  let outcome = "No outcome is recorded for it.";
  if (!advice) workflows.open(command);
  for await (const records of moment.sift(sieve, fromTickOf(planId ?? id))) {
    for (const record of records) {
      plans.add(record);
      if (record.seq < seq) continue;
      if (record.type === "Decision")
        for (const each of record.data.commands) if (planNamedBy(each) === id) workflows.open(each);
      if (record.type === "Outcome" && record.data.id === id)
        outcome = `Its outcome, in record ${record.seq}, is: ${summarizeResult(record.data)}.`;
      trail.follow(record, {
        command: (each, own) =>
          own === id ||
          planNamedBy(each) === id ||
          (workflows.takes(each) && (command.type !== "Repack" || MILESTONES.includes(each.type))),
        subject: () => false,
      });
      sieve.isDone = !workflows.areOpen && !plans.isRunning && !trail.awaitsOutcome;
    }
  }
  const edits = await editsBehind(moment, command, seq);
  const advised = followsExternalEnd(command)
    ? "The termination was external, and Kerf only watched."
    : "It was advice, and nothing was carried out.";
  const fate = advice ? [advised] : isAction(command) ? [outcome] : [];
  return explanation(state, {
    kind: "Command",
    name: id,
    basis: "recorded",
    message: `${summarizeCommand(command)}. Kerf ${version} decided it at ${formatTimeNear(atMs, state.nowMs)} (record ${seq}).`,
    notes: [...reasonsIn(command, state.nowMs), ...fate],
    launches: plannedIn([command]).map(accountOf),
    plan: plans.account,
    causes: [...edits, ...trail.steps.filter((step) => step.commandId === id || MAIN_TOPICS.includes(step.topic))],
    history: [...edits, ...trail.steps],
  });
}
