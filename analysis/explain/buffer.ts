import { bufferOfChunk } from "../../schemas/objects/buffer.ts";
import { hourly } from "../../schemas/reasons/repack-wording.ts";
import { named } from "../../schemas/reasons/wording.ts";
import { plannedIn } from "../plan.ts";
import type { Moment } from "../source.ts";
import { editableFor } from "./editable.ts";
import { explanation, judgementOf, type Explanation } from "./explanation.ts";
import { judge } from "./judge.ts";
import { accountOf } from "./launch.ts";
import { remediesFor } from "./remedies.ts";

export function explainBuffer(moment: Moment, name: string): Explanation {
  const { state } = moment;
  const subject = { kind: "CapacityBuffer", name } as const;
  const judged = judge(moment, undefined);
  const verdict = judged.verdictOn(subject);
  if (!verdict) return explanation(state, { ...subject, message: "Kerf stands still, and has not looked at it." });
  const { reason } = verdict;
  const { target } = state.buffers.get(name) ?? {};
  const room = reason.kind === "BufferRoom" ? reason : undefined;
  const notes = [
    room && target && `A chunk is one pod of ${target.kind} ${target.name}.`,
    room && room.nodes.count > 0 && `Its room is on ${named(room.nodes)}, and costs ${hourly(room.priceMicros)}.`,
  ];
  return explanation(state, {
    ...subject,
    ...judgementOf(state, subject, verdict),
    notes: notes.filter((note) => typeof note === "string"),
    remedies: remediesFor(verdict, editableFor(state)),
    launches: plannedIn(judged.commands)
      .filter(({ pods }) => pods.some((pod) => bufferOfChunk(pod) === name))
      .map(accountOf),
  });
}
