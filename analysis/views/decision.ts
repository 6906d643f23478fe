import type { Log } from "../../log/log.ts";
import { StateBuilder } from "../../projections/state-builder.ts";
import { foldRead } from "../../runtime/journal.ts";
import type { DecisionView } from "../../schemas/api/explanations.ts";
import { formatTime } from "../../schemas/values/time.ts";
import { readUntil } from "../source.ts";
import { recordAt } from "./audit.ts";
import { isOpening } from "./decision-parts.ts";
import { DecisionStory } from "./decision-story.ts";
import { NotFound } from "./not-found.ts";

/** A command as of `untilMs`. One wave of a plan stands for the whole plan. It reads only that stretch of the log. */
export async function decisionView(log: Log, id: string, untilMs: number, signal: AbortSignal): Promise<DecisionView> {
  const [sawSeq = 0, index = 0] = id.split(".").map(Number);
  const record = await recordAt(log, sawSeq + 1, signal);
  const command = record?.type === "Decision" ? record.data.commands[index] : undefined;
  if (record?.type !== "Decision" || !command) throw new NotFound(`The log holds no command ${id}.`);
  if (!isOpening(command))
    throw new NotFound(
      `Command ${id} is ${command.type}, which starts no removal or launch: see record ${record.seq}.`,
    );
  if (command.type === "Disrupt" && command.plan !== undefined) return decisionView(log, command.plan, untilMs, signal);
  if (record.atMs > untilMs) throw new NotFound(`Command ${id} was not given until ${formatTime(record.atMs)}.`);

  const builder = new StateBuilder();
  let story: DecisionStory | undefined;
  const options = { from: { keyframeAtMs: record.atMs - 1 }, signal };
  for await (const records of readUntil(log, options, { untilMs })) {
    for (const next of records) {
      if (next.seq === record.seq && builder.state) story = new DecisionStory(id, command, record, builder.state);
      foldRead(builder, next);
      if (!story || !builder.state) continue;
      if (next.seq > record.seq) story.add(next, builder.state);
      if (story.isOver(next.atMs)) return story.view(builder.state);
    }
  }
  if (!story || !builder.state) throw new NotFound(`The log no longer holds the state before command ${id}.`);
  return story.view(builder.state);
}
