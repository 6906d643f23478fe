import { expect, test } from "vitest";
import { Config, settingsOf } from "../../schemas/config.ts";
import { bareClaim, buyer, running, shop } from "../support/launching.ts";
import { event } from "../support/story.ts";

test("of two claims that somebody else made, one gets the unused Reserved Instance and the other the lowest list price", async () => {
  const commitments = [
    { name: "one", kind: "ReservedInstances", instanceType: "m6a.large", count: 1, dollarsPerHour: 0.07 },
  ];
  const story = shop(buyer());
  story.fold(event("SettingsChanged", settingsOf(Config.parse({ commitments }))));
  await story.put(bareClaim("first"), bareClaim("second")).run(5000);
  expect(
    running(story)
      .map(({ instanceType, capacityType }) => `${instanceType} ${capacityType}`)
      .sort(),
  ).toEqual(["m6a.large on-demand", "m6i.large on-demand"]);
});
