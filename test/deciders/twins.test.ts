import { expect, test } from "vitest";
import { viewOf } from "../../deciders/core/view.ts";
import { twinsIn } from "../../deciders/search/subsets.ts";
import { repacking, running, storyOf } from "../support/repack.ts";
import { ZONE } from "../support/story.ts";

test("a plan's twins are the fullest nodes of the type and zone that it launches, together and then alone", () => {
  const { state } = storyOf([
    repacking(),
    running("light", "xlarge", ["500m"]),
    running("full", "xlarge", ["3"]),
    running("elsewhere", "large", ["1500m"], { zone: "us-east-1f" }),
    running("small", "large", ["1"]),
  ]);
  const launches = ["m6i.xlarge", "m6i.large", "m6i.2xlarge"].map((instanceType) => ({
    offer: { instanceType, zone: ZONE, capacityType: "on-demand" },
  }));
  const twins = twinsIn({ machines: viewOf(state).machines, launches });
  expect(twins.map((some) => some.map(({ subject }) => subject.name))).toEqual([
    ["full", "small"],
    ["full"],
    ["small"],
  ]);
});
