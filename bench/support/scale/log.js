// A log as a restart finds it at worst: a keyframe, and all the churn that may follow before the next one is due.
import assert from "node:assert/strict";
import { join } from "node:path";
import { openLog } from "../../../dist/log/open.js";
import { StateBuilder } from "../../../dist/projections/state-builder.js";
import { ClusterJournal } from "../../../dist/runtime/journal.js";
import { keyOf } from "../../../dist/schemas/objects/common.js";
import { eventsOf, NOW_MS, TICK } from "../cluster.js";
import { cpuSeconds, cpuSecondsOf } from "./clock.js";

const PODS_PER_COMMIT = 100;
/** A prime, so that stepping by it visits pods all over the cluster. */
const STRIDE = 7919;

const logIn = (folder) => openLog(join(folder, "log"), { cluster: "bench", warn: assert.fail });

/** A pod is replaced by one like it, as in a rolling update. */
function replace(old, serial, nowMs) {
  const name = `${old.owner.name}-${serial.toString(36).padStart(5, "0")}`;
  const pod = { ...old, name, createdAtMs: nowMs, status: { phase: "Pending", ready: false } };
  const { nodeName } = old.status;
  const bound = { ...pod.status, nodeName, boundAtMs: nowMs };
  const running = { ...bound, phase: "Running", ready: true, startedAtMs: nowMs };
  const events = [
    { type: "PodAdded", data: pod },
    { type: "PodBound", data: { key: keyOf(pod), status: bound } },
    { type: "PodStatusChanged", data: { key: keyOf(pod), status: running } },
    { type: "PodTerminating", data: { key: keyOf(old), status: { ...old.status, deletedAtMs: nowMs } } },
    { type: "PodRemoved", data: { key: keyOf(old), nodeName } },
  ];
  return { pod: { ...pod, status: running }, events };
}

export async function write(size, folder) {
  const log = await logIn(folder);
  const journal = new ClusterJournal(log);
  const state = await journal.open(NOW_MS);
  for (const events = eventsOf(size); events.length > 0;) await journal.append(events.splice(0, 5000), NOW_MS);
  const keyframeSeconds = await cpuSecondsOf(() => journal.writeKeyframe(NOW_MS));

  const pods = state.pods.values().filter(({ owner }) => owner.kind === "ReplicaSet");
  for (let serial = 0, nowMs = NOW_MS; !journal.isKeyframeDue(nowMs); nowMs += 250) {
    const events = Array.from({ length: PODS_PER_COMMIT }, () => {
      const index = (++serial * STRIDE) % pods.length;
      const { pod, events } = replace(pods[index], serial, nowMs);
      pods[index] = pod;
      return events;
    });
    await journal.append([...events.flat(), TICK], nowMs);
  }
  await log.close();
  return { keyframeSeconds };
}

/** Reading, verifying and folding, first the keyframe and then the churn. */
export async function fold(size, folder) {
  const log = await logIn(folder);
  const reader = new StateBuilder();
  const start = cpuSeconds();
  let restored;
  for await (const records of log.read({ from: { keyframeAtMs: Infinity } })) {
    for (const record of records) {
      reader.add(record);
      if (reader.state) restored ??= { atSeconds: cpuSeconds(), seq: record.seq };
    }
  }
  assert.equal(reader.state.pods.size, 30 * size.nodes);
  const recordsPerSecond = (reader.state.seq - restored.seq) / (cpuSeconds() - restored.atSeconds);
  return { restoreSeconds: restored.atSeconds - start, recordsPerSecond };
}

/** What the controller does before its first record. */
export async function restart(size, folder) {
  const log = await logIn(folder);
  const journal = new ClusterJournal(log);
  const restartSeconds = await cpuSecondsOf(async () => {
    await log.lock();
    await journal.catchUp();
    await journal.open(NOW_MS);
  });
  assert.equal(journal.state.pods.size, 30 * size.nodes);
  await log.close();
  return { restartSeconds };
}
