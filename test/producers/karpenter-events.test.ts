import { expect, test } from "vitest";
import { watchKarpenterEvents } from "../../producers/karpenter-events.ts";
import { karpenterEventOf } from "../../producers/normalize/karpenter-event.ts";
import { refusal } from "../support/clients.ts";
import { START_MS, virtualContext } from "./virtual-time.ts";

const MINUTE = 60_000;
const said = (message, minutes, component = "karpenter") => ({
  involvedObject: { kind: "Node", name: "a" },
  source: { component },
  reason: "Unconsolidatable",
  lastTimestamp: new Date(START_MS + minutes * MINUTE).toISOString(),
  message,
});

function watching(list, recordedUntilMs = undefined) {
  const { context, after } = virtualContext();
  const watch = { send: (_object) => undefined };
  const kube = {
    list: async () => ({ items: list(), resourceVersion: "1" }),
    watch: (_kind, _version, onEvent) =>
      new Promise(() => (watch.send = (object) => onEvent({ type: "MODIFIED", object }))),
  };
  void watchKarpenterEvents(kube, recordedUntilMs, context);
  const heard = async (ms) => (await after(ms)).map(({ type, data }) => data.message ?? data.cause ?? type);
  return { watch, heard };
}

test("records Karpenter's own Events oldest first, and a repeat once an hour", async () => {
  const { watch, heard } = watching(() => [
    said("second", 2),
    said("first", 1),
    said("other", 3, "kubelet"),
    { source: 7 },
  ]);
  expect(await heard(0)).toEqual(["first", "second", "WatchSynced"]);
  for (const minutes of [17, 32, 63, 78]) watch.send(said("second", minutes));
  watch.send(said("third", 79));
  expect(await heard(0)).toEqual(["second", "third"]);
});

test("after a restart, what the log holds is not recorded again", async () => {
  const { heard } = watching(() => [said("first", 1), said("second", 2)], START_MS + MINUTE);
  expect(await heard(0)).toEqual(["second", "WatchSynced"]);
});

test("a missing permission is recorded once, and the Events come when it is granted", async () => {
  let isAllowed = false;
  const { heard } = watching(() => {
    if (!isAllowed) throw refusal("Forbidden");
    return [said("first", 1)];
  });
  expect(await heard(10 * MINUTE)).toEqual([expect.stringContaining("needs to list and watch events")]);
  isAllowed = true;
  expect(await heard(MINUTE)).toEqual(["first"]);
});

test("reads the form of events.k8s.io, and shortens a long message", () => {
  const raw = {
    regarding: { kind: "Pod", namespace: "shop", name: "web-0" },
    reportingController: "karpenter",
    type: "Warning",
    reason: "FailedScheduling",
    note: "x".repeat(5000),
    eventTime: "2027-01-04T08:00:00.000000Z",
    series: { count: 4, lastObservedTime: "2027-01-04T09:00:00.000000Z" },
  };
  expect(karpenterEventOf(raw)).toEqual({
    subject: { kind: "Pod", name: "shop/web-0" },
    reason: "FailedScheduling",
    message: "x".repeat(500),
    warning: true,
    saidAtMs: START_MS,
    count: 4,
  });
});
