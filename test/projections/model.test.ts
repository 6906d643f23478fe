import { expect, test } from "vitest";
import { modelDifference } from "../../analysis/model-check.ts";
import { machine, pod, pool, Story } from "../support/story.ts";

const hostOf = ({ state }, name) => state.model.hostOf(state.nodes.get(name));
const namesOn = (story, name) => hostOf(story, name).pods.map((each) => each.name);
const labelled = ({ state }, app) => [...state.model.labelled("app").with(app)].map(({ name }) => name);
const running = () => new Story([pool(), machine("a"), machine("b"), pod("web", { on: "a", labels: { app: "web" } })]);

test("a host is the same object until its node or its pods change", () => {
  const story = running();
  const [a, b] = [hostOf(story, "a"), hostOf(story, "b")];
  story.put(pod("api", { on: "a" }));
  expect(hostOf(story, "b")).toBe(b);
  expect(hostOf(story, "a")).not.toBe(a);
  expect(namesOn(story, "a")).toEqual(["web", "api"]);
  story.patch("Node", "b", { spec: { unschedulable: true } });
  expect(hostOf(story, "b").cordoned).toBe(true);
});

test("the indexes follow a pod that is relabelled, finishes and goes", () => {
  const story = running();
  expect(labelled(story, "web")).toEqual(["web"]);
  story.patch("Pod", "web", { metadata: { labels: { app: "old" } } });
  expect([labelled(story, "web"), labelled(story, "old")]).toEqual([[], ["web"]]);
  story.patch("Pod", "web", { status: { phase: "Succeeded" } });
  expect([labelled(story, "old"), namesOn(story, "a")]).toEqual([[], []]);
  story.remove("Pod", "web");
  expect(modelDifference(story.state)).toBeUndefined();
});

test("the sweep's check names a part of the model that has missed a change", () => {
  const story = running();
  story.state.model.labelled("app").remove(story.state.pods.get("default/web"));
  expect(modelDifference(story.state)).toBe("the label app");
});
