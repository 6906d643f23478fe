import { expect, test } from "vitest";
import { Dispatcher } from "../../runtime/dispatcher.ts";
import { refOf } from "../../schemas/commands/common.ts";
import type { Outcome } from "../../schemas/decisions.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { clientsOf } from "../support/clients.ts";
import { machine, pool, Story, YESTERDAY } from "../support/story.ts";

/** Dispatches a termination, and lets `meanwhile` happen during its first read. */
async function terminate(meanwhile) {
  const story = new Story([pool(), machine("a", { lastPodEventAtMs: YESTERDAY })]);
  await story.run(MINUTE, { until: "TerminateInstance" });
  const authority = { mayAct: () => true, isViewWhole: () => true };
  const lookUp = story.ec2.instancesById.bind(story.ec2);
  story.ec2.instancesById = (ids) => {
    meanwhile(authority, story);
    return lookUp(ids);
  };
  const commands = story.issued("AdvanceRemoval", "TerminateInstance").slice(-2);
  const outcome = await new Promise((report) =>
    new Dispatcher(clientsOf(story), authority, report).dispatch({ sawSeq: 7, commands }, story.nowMs),
  );
  return { ...outcome, state: story.ec2.instances.get("i-a").state };
}

test("reports an action's outcome under its command's ID, with AWS's request ID", async () => {
  expect(await terminate(() => {})).toEqual({
    id: expect.stringMatching(/^7\.[01]$/),
    action: "TerminateInstance i-a",
    result: "done",
    requestId: "request-i-a",
    state: "shutting-down",
  });
});

test.each([
  ["the Lease is lost", "NotLeader", (authority) => (authority.mayAct = () => false)],
  ["a watch is lost", "StaleView", (authority) => (authority.isViewWhole = () => false)],
  ["more than 10 s pass", "StaleView", (_, story) => story.at(story.nowMs + 11 * SECOND)],
])("sends nothing if %s during an actuator's reads", async (_, code, meanwhile) => {
  expect(await terminate(meanwhile)).toMatchObject({ result: "failed", code, state: "running" });
});

test.each([
  ["StaleView", { type: "DeleteObject", kind: "NodeClaim" }],
  ["StaleView", { type: "SetFinalizer", kind: "NodeClaim", present: false }],
  ["StaleView", { type: "MarkNode", mark: "disrupted", sweep: true }],
  ["done", { type: "MarkNode", mark: "idle", sweep: false }],
])("on a stale view the answer is %s to %j", async (answer, action) => {
  const story = new Story([pool(), machine("a")]);
  const [[node], [claim]] = [story.state.nodes.values(), story.state.claims.values()];
  const commands = [{ ...action, node: refOf(node), object: refOf(claim) }];
  const authority = { mayAct: () => true, isViewWhole: () => false };
  const { code, result } = await new Promise<Outcome>((report) =>
    new Dispatcher(clientsOf(story), authority, report).dispatch({ sawSeq: 7, commands }, story.nowMs),
  );
  expect(code ?? result).toBe(answer);
});
