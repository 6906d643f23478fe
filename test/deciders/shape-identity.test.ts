import { expect, test } from "vitest";
import { withSharedParts } from "../../schemas/objects/shared-pod.ts";
import { MINUTE } from "../../schemas/values/time.ts";
import { anchor, repacking, running, storyOf } from "../support/repack.ts";

/** Makes the process forget every shape that it has shared. */
const forgetShapes = (round) =>
  withSharedParts({ labels: {}, shape: { nodeSelector: { filler: `${round}`.padEnd(8_000_001) } } });

test("replicas whose equal shapes are separate objects get the same decisions as those that share one", async () => {
  const replicas = Array.from({ length: 16 }, () => ({ app: "web", cpu: "50m" }));
  const nodes = Array.from({ length: 10 }, (_, index) => running(`n${index}`, "large", replicas));
  const cluster = [repacking(), ["x", "y", "z"].map((name) => anchor(name)), nodes].flat(Infinity);

  const [shared, separate] = [storyOf(cluster), storyOf([])];
  for (const [round, object] of cluster.entries()) {
    if (object.kind === "Pod") forgetShapes(round);
    separate.put(object);
  }
  const shapesIn = ({ state }) => new Set(state.pods.values().map(({ shape }) => shape)).size;
  expect([shapesIn(shared), shapesIn(separate)]).toEqual([2, 163]);

  for (const story of [shared, separate]) await story.run(MINUTE, { until: "EvictPod" });
  expect(shared.issued("Repack")[0].remove).toHaveLength(10);
  expect(separate.commands).toEqual(shared.commands);
});
