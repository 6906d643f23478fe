import fc from "fast-check";
import { expect, test } from "vitest";
import { pollInstanceStatus } from "../../producers/instance-status.ts";
import { receiveInterruptions } from "../../producers/interruptions.ts";
import { normalizeQueueMessage } from "../../producers/normalize/queue-message.ts";
import { QueueMessage } from "../../schemas/interruption.ts";
import { bridgeEvent, REBALANCE, SPOT } from "../support/health.ts";

const read = (body) => normalizeQueueMessage({ id: "m", body });
const ONE = { "instance-id": "i-1" };
const stateChange = (state) => bridgeEvent("EC2 Instance State-change Notification", { ...ONE, state });
const health = (eventTypeCategory) =>
  bridgeEvent(
    "AWS Health Event",
    { service: "EC2", eventTypeCategory, affectedEntities: [{ entityValue: "i-1" }, { entityValue: "vol-1" }] },
    { source: "aws.health" },
  );

test.each([
  [bridgeEvent(SPOT, ONE), "SpotWarning"],
  [bridgeEvent(REBALANCE, ONE), "Rebalance"],
  [bridgeEvent("EC2 Capacity Reservation Instance Interruption Warning", ONE), "ReservationEnding"],
  ...["stopping", "stopped", "shutting-down", "terminated"].map((state) => [stateChange(state), "StateChange"]),
  [stateChange("running"), undefined],
  [health("scheduledChange"), "ScheduledChange"],
  [health("issue"), undefined],
])("%s calls for %s", (body, cause) => {
  expect([read(body).instanceIds, read(body).cause]).toEqual([["i-1"], cause]);
});

test.each([
  ["", "malformed", "not JSON"],
  ["null", "malformed", "no source"],
  [bridgeEvent(SPOT, {}), "malformed", "instance-id"],
  [bridgeEvent(SPOT, ONE, { source: "someone.else" }), "unknown", "someone.else"],
  [bridgeEvent("constructor", ONE), "unknown", "constructor"],
])("%j is recorded as %s", (body, because, detail) => {
  expect(read(body)).toEqual({
    id: "m",
    instanceIds: [],
    unusable: { because, detail: expect.stringContaining(detail), excerpt: body },
  });
});

test("any body gives a small, valid record", () => {
  const bodies = fc.oneof(
    fc.json(),
    fc.string({ unit: "binary" }).map((text) => text.repeat(5000)),
    fc.jsonValue().map((value) => bridgeEvent(SPOT, value)),
    fc.jsonValue().map((time) => bridgeEvent(SPOT, ONE, { time })),
  );
  fc.assert(
    fc.property(bodies, (body) => JSON.stringify(QueueMessage.parse(read(body))).length < 3000),
    { seed: 7 },
  );
});

/** Runs a producer for that many sleeps, and gives all that it did, in order. */
async function transcript(sleeps, produce, drained = async (_stop) => undefined) {
  const [done, stop] = [[], new AbortController()];
  await produce(done, {
    signal: stop.signal,
    clock: { sleep: async () => --sleeps <= 0 && stop.abort() },
    emit: (events) => done.push(...events.map(({ type, data }) => (type === "InstanceStatusObserved" ? data : type))),
    drained: () => drained(stop).then(() => done.push("durable")),
  });
  return done;
}

const receiving =
  (answers, isActing = (_done) => true) =>
  (done, context) => {
    const queue = {
      async receive() {
        done.push("receive");
        const answer = answers.shift() ?? [];
        if (answer instanceof Error) throw answer;
        return answer;
      },
      delete: async (receipts) => done.push(`delete ${receipts}`),
    };
    return receiveInterruptions(queue, () => isActing(done), context);
  };
const DELIVERY = { id: "m", receipt: "r", body: "{" };

test("a message is deleted once its record is durable, and the queue is tried again after a failure", async () => {
  expect(await transcript(2, receiving([new Error("denied"), [DELIVERY]]))).toEqual([
    "receive",
    "WatchLost",
    "receive",
    "QueueMessageReceived",
    "durable",
    "delete r",
    "WatchSynced",
    "receive",
  ]);
});

test("a message whose record never becomes durable stays in the queue", async () => {
  const never = (stop) => new Promise(() => stop.abort());
  expect(await transcript(1, receiving([[DELIVERY]]), never)).toEqual(["receive", "QueueMessageReceived"]);
});

test("only an acting manager receives, and one that stands down meanwhile leaves the message", async () => {
  expect(
    await transcript(
      3,
      receiving([[DELIVERY]], () => false),
    ),
  ).toEqual([]);
  expect(
    await transcript(
      3,
      receiving([[DELIVERY]], (done) => done.length === 0),
    ),
  ).toEqual(["receive", "WatchSynced"]);
});

test("status checks are recorded as they change, for this cluster's instances only", async () => {
  const status = (id) => ({ id, impaired: [{ check: "SystemStatusCheck" }], events: [] });
  const answers = [[status("i-1"), status("i-other")], [status("i-1")], undefined, []];
  const client = { troubled: async () => answers.shift() ?? Promise.reject(new Error("denied")) };
  const options = { known: [], isOurs: (id) => id === "i-1" };
  expect(await transcript(4, (_, context) => pollInstanceStatus(client, options, context))).toEqual([
    status("i-1"),
    "WatchSynced",
    "WatchLost",
    { id: "i-1", impaired: [], events: [] },
    "WatchSynced",
  ]);
});
