import { machinesOf } from "../../projections/machines.ts";
import { counted } from "../../schemas/values/text.ts";
import { formatDuration } from "../../schemas/values/time.ts";
import type { Judged } from "../decide.ts";
import { plannedIn } from "../plan.ts";
import type { Moment } from "../source.ts";
import { few, summarizeEvent } from "../summaries.ts";
import { explanation, judgementOf, type Explanation } from "./explanation.ts";
import { accountOf } from "./launch.ts";
import { remediesFor } from "./remedies.ts";
import { Trail } from "./trail.ts";

async function editsOf(moment: Moment, name: string): Promise<Trail> {
  const trail = new Trail();
  for await (const records of moment.isRecorded ? moment.history() : []) {
    for (const record of records) {
      const { type, data } = record;
      const isFate =
        (type === "ObjectRemoved" || type === "ObjectRejected") && data.kind === "NodePool" && data.key === name;
      if (isFate || (type === "NodePoolObserved" && data.name === name))
        trail.note(record, `${type} ${summarizeEvent(record)}`, "pool");
      trail.follow(record, { command: () => false, subject: (each) => each.kind === "NodePool" && each.name === name });
    }
  }
  return trail;
}

export async function explainPool(moment: Moment, judged: Judged, name: string): Promise<Explanation> {
  const { state } = moment;
  const subject = { kind: "NodePool", name } as const;
  const machines = machinesOf(state).filter(({ poolName }) => poolName === name);
  const groups = new Map<string, string[]>();
  for (const machine of machines) {
    const verdict = judged.verdictOn(machine.subject);
    const key = verdict ? `${verdict.verdict} (${verdict.reason.kind})` : "still open";
    groups.set(key, [...(groups.get(key) ?? []), machine.subject.name]);
  }
  const common = {
    ...subject,
    notes: Array.from(groups, ([key, names]) => `The verdict is ${key} on ${few(names)}.`),
    launches: plannedIn(judged.commands)
      .filter(({ pool }) => pool === name)
      .map(accountOf),
    history: (await editsOf(moment, name)).steps,
  };
  const verdict = judged.verdictOn(subject);
  if (verdict)
    return explanation(state, { ...common, ...judgementOf(state, subject, verdict), remedies: remediesFor(verdict) });
  const pool = state.pools.get(name);
  if (!pool) return explanation(state, { ...common, gone: true, message: "It has been deleted." });
  const after = pool.consolidateAfter === "Never" ? "Never" : formatDuration(pool.consolidateAfter);
  const message = `It has ${counted(machines.length, "node")}. Its consolidationPolicy is ${pool.consolidationPolicy}, and consolidateAfter is ${after}.`;
  return explanation(state, { ...common, message });
}
