import { expect, test } from "vitest";
import { sequenceAfter } from "../../../log/kafka/producer.ts";
import { judgeTopic } from "../../../log/kafka/topic.ts";

const SOUND = { "min.insync.replicas": "2", "retention.ms": "-1", "retention.bytes": "-1" };
const judge = (config, replicas = [1, 2, 3], isr = replicas) =>
  judgeTopic("t", [{ replicas, isr }], new Map(Object.entries({ ...SOUND, ...config })), 35);

test("finds nothing wrong with three replicas that keep records for ever", () => {
  expect(judge({})).toMatchObject({ retentionDays: Infinity, problems: [], warnings: [] });
});

test.each([
  [judge({ "min.insync.replicas": "1" }), "can lose records"],
  [judge({}, [1, 2, 3], [1]), "can lose records"],
  [judge({}, [1, 2]), "losing one broker stops the log"],
  [judge({ "unclean.leader.election.enable": "true" }), "a change of leader can lose records"],
  [judge({ "retention.bytes": "1000000" }), "before their time"],
  [judge({ "retention.ms": "604800000" }), "for 7 days, not 35"],
])("warns of a topic that may lose records or stop: %#", ({ problems, warnings }, warning) => {
  expect([problems, warnings]).toEqual([[], [expect.stringContaining(warning)]]);
});

test("sequence numbers wrap where the broker expects them to", () => {
  expect([sequenceAfter(2 ** 31 - 3, 2), sequenceAfter(2 ** 31 - 3, 10)]).toEqual([2 ** 31 - 1, 7]);
});
