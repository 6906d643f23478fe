import assert from "node:assert/strict";
import { stateOf, turn } from "../cluster.js";
import { cpuSecondsOf, median } from "./clock.js";

const MOST_TURNS = 5000;
const QUIET_TURNS = 41;

function turnUntil(state, afterMs, what, isDone) {
  for (let turns = 1; !isDone(turn(state, afterMs)); turns++)
    assert.ok(turns < MOST_TURNS, `${what} within ${MOST_TURNS} passes`);
}

/** An observer's round goes on to its end, whereas a manager's ends with the first plan that it finds. */
export async function passes(size) {
  const state = stateOf(size, { mode: "observe" });
  const isUnexamined = ({ verdict }) => verdict.reason.kind === "NotEvaluated";
  const examineSeconds = await cpuSecondsOf(() =>
    turnUntil(state, 250, "Every node is examined", () => !state.verdicts.values().some(isUnexamined)),
  );
  assert.ok(state.examined.size > size.nodes / 2, "Most nodes are candidates");

  turnUntil(state, 250, "A pass has nothing to say", (decision) => decision === undefined);
  // Wall time: over so short a span, processor time would count the compiler's threads too.
  const quietMs = Array.from({ length: QUIET_TURNS }, () => {
    const startMs = performance.now();
    turn(state);
    return performance.now() - startMs;
  });
  return { examineSeconds, quietPassMs: median(quietMs) };
}
