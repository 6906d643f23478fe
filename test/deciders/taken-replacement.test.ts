import { describe, expect, test } from "vitest";
import { Config, settingsOf } from "../../schemas/config.ts";
import { MINUTE, SECOND } from "../../schemas/values/time.ts";
import { bind, boot, buyer, pending, planned, removals, running, shop } from "../support/launching.ts";
import { running as machine } from "../support/repack.ts";
import { event } from "../support/story.ts";

const PLAN = { name: "some", kind: "SavingsPlan", dollarsPerHour: 0.05, discountPercent: 30 };

describe.each([
  ["at list prices", []],
  ["under a Savings Plan", [PLAN]],
])("%s, a repack whose replacement a pending pod takes", (_, commitments) => {
  async function robbed() {
    const taints = [{ key: "full", effect: "NoSchedule" }];
    const story = shop(
      buyer({ consolidationPolicy: "WhenEmptyOrUnderutilized" }),
      machine("old", "2xlarge", ["3"], { taints }),
      pending(1, { cpu: "3" }),
    );
    story.fold(event("SettingsChanged", settingsOf(Config.parse({ commitments }))));
    await story.run(20 * SECOND);
    const nodeOf = ({ claim }) =>
      running(story)
        .find(({ tags }) => tags["karpenter.sh/nodeclaim"] === claim)
        .id.slice(2);
    const [bought, replacement] = [planned(story)[0], story.issued("Repack")[0].launch[0]].map(nodeOf);
    await boot(story, replacement).run(0);
    await bind(story, "web-0", replacement).run(MINUTE);
    return { story, bought };
  }

  test("waits for the node that was bought for that pod, and drains onto it", async () => {
    const { story, bought } = await robbed();
    expect(story.issued("EndPlan", "Disrupt")).toEqual([]);
    await boot(story, bought).run(10 * SECOND, { except: ["EvictPod"] });
    expect(removals(story)).toMatchObject([{ kind: "Underutilized" }]);
    expect(story.issued("Repack")).toHaveLength(1);
  });

  test("ends if that node never joins", async () => {
    const { story } = await robbed();
    await story.run(20 * MINUTE, { until: "EndPlan" });
    expect(story.issued("EndPlan", "EvictPod")).toMatchObject([{ type: "EndPlan", because: { kind: "PodsDoNotFit" } }]);
  });
});
