import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { buyer, planned, podVerdict, shop } from "../support/launching.ts";
import { condition, machine, NINE, pod } from "../support/story.ts";

const UNREADY = { status: { conditions: [condition("Ready", "False", NINE)] } };

function replica(hash, index, { patch = {}, ...options } = {}) {
  const made = pod(`web-${hash}-${index}`, { app: `web-${hash}`, cpu: "900m", ...options }, patch);
  return { ...made, metadata: { ...made.metadata, labels: { app: "web", "pod-template-hash": hash } } };
}

/** A full node, on which a deploy has replaced one pod of four. */
const deploying = ({ first = UNREADY, waiting = 1, cpu = "900m" } = {}) =>
  shop(
    buyer(),
    machine("a"),
    [0, 1, 2].map((index) => replica("old", index, { on: "a" })),
    replica("new", 0, { on: "a", patch: first }),
    Array.from({ length: waiting }, (_, index) => replica("new", index + 1, { atMs: NINE, cpu })),
  );

test("the surge of a deploy that goes on buys no node for a minute", async () => {
  const story = await deploying().run(50 * SECOND);
  expect(podVerdict(story, "web-new-1")).toMatchObject({ reason: { kind: "Deploying" }, untilMs: NINE + MINUTE });
  expect(planned(story)).toEqual([]);
  expect(planned(await story.run(15 * SECOND))).toMatchObject([{ pods: ["default/web-new-1"] }]);
});

test.each([
  ["the deploy waits for it", { first: {} }],
  ["it is larger than the old pods", { cpu: "1500m" }],
])("a pod gets a node at once if %s", async (_, options) => {
  expect(planned(await deploying(options).run(5 * SECOND))).toMatchObject([{ pods: ["default/web-new-1"] }]);
});

test("pods beyond a surge get nodes at once", async () => {
  const story = await deploying({ waiting: 4 }).run(5 * SECOND);
  expect(planned(story).flatMap(({ pods }) => pods)).toHaveLength(2);
});
