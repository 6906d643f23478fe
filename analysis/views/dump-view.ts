import { bufferOfChunk, type Holding } from "../../schemas/objects/buffer.ts";
import { keyOf } from "../../schemas/objects/common.ts";
import type { State } from "../../projections/state.ts";
import { Table } from "../../projections/table.ts";
import type { ClusterView, Span } from "../../schemas/api/cluster.ts";
import { subjectKey, type RecordedVerdict } from "../../schemas/verdicts.ts";
import { decideFully, type Judged } from "../decide.ts";
import { groupBy } from "../groups.ts";
import { planOf } from "../plan.ts";
import { clusterView } from "./cluster.ts";

/** The state as a controller would have left it, had it recorded this pass. */
function withRecorded(state: State, { verdicts: given, held }: Judged): State {
  const [verdicts, holdings] = [new Table<RecordedVerdict>(), new Table<Holding>()];
  for (const { subject, verdict } of given)
    verdicts.set(subjectKey(subject), { subject, verdict, seq: state.seq, atMs: state.nowMs, shown: false });
  for (const [node, chunks] of held.chunks) {
    if (!state.nodes.has(node) && !state.claims.has(node)) continue;
    for (const [buffer, own] of groupBy(chunks, (chunk) => bufferOfChunk(keyOf(chunk)) ?? ""))
      holdings.set(buffer, { seats: { ...holdings.get(buffer)?.seats, [node]: own.length }, launches: 0 });
  }
  return { ...state, verdicts, holdings };
}

/** A dump holds no verdicts, so they are made now, by the pass that `kerf plan` makes. */
export function dumpView(state: State, span: Span, warnings: Iterable<string>): ClusterView {
  const judged = decideFully(state);
  const { costPerHour, pricesEstimated, commands } = planOf(state, judged);
  return {
    ...clusterView(withRecorded(state, judged), span, false),
    seq: 0,
    plan: { costPerHour, pricesEstimated, commands },
    warnings: [...warnings],
  };
}
