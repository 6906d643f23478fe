import { expect, test } from "vitest";
import { CallError } from "../../clients/call-error.ts";
import { SECOND } from "../../schemas/values/time.ts";
import { boot, buyer, pending, running, shop } from "../support/launching.ts";

const RULE = { maxSkew: 1, topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "web" } } };
const SOFTLY = { topologySpreadConstraints: [{ ...RULE, whenUnsatisfiable: "ScheduleAnyway" }] };

async function launched(count, options) {
  const story = await shop(buyer({ types: ["m6i.large"] }), pending(count, options)).run(15 * SECOND);
  return { story, names: running(story).map(({ id }) => id.slice(2)) };
}

test("one pod is bound on each of three ready nodes, and only then does any open", async () => {
  const { story, names } = await launched(6, { cpu: "100m", ...SOFTLY });
  names.forEach((name, index) => boot(story, name, { ready: index > 0 }));
  await story.run(5 * SECOND);
  expect(story.issued("BindPod", "OpenNode").map(({ node }) => node)).toEqual(names.slice(1));

  story.patch("Node", names[0], { status: { conditions: [{ type: "Ready", status: "True" }] } });
  await story.run(5 * SECOND);
  expect(
    story
      .issued("BindPod", "OpenNode")
      .map(({ type }) => type)
      .join(),
  ).toBe("BindPod,BindPod,BindPod,OpenNode,OpenNode,OpenNode");
});

test.each([
  ["does not ask to be spread", { cpu: "1500m" }],
  ["has another scheduler", { cpu: "100m", ...SOFTLY, schedulerName: "volcano" }],
  [
    "has a hard rule too",
    {
      cpu: "100m",
      topologySpreadConstraints: [
        ...SOFTLY.topologySpreadConstraints,
        { ...RULE, maxSkew: 9, whenUnsatisfiable: "DoNotSchedule" },
      ],
    },
  ],
])("no pod is bound that %s", async (_, options) => {
  const { story, names } = await launched(3, options);
  for (const name of names) boot(story, name);
  await story.run(5 * SECOND);
  expect([story.issued("BindPod").length, story.issued("OpenNode").length]).toEqual([0, 3]);
});

test("without leave to bind, the nodes open all the same", async () => {
  const { story, names } = await launched(3, { cpu: "100m", ...SOFTLY });
  story.kube.bind = () => Promise.reject(new CallError("failed", "Forbidden", "pods/binding is forbidden"));
  for (const name of names) boot(story, name);
  await story.run(2 * SECOND);
  expect(story.issued("OpenNode")).toHaveLength(3);
});
