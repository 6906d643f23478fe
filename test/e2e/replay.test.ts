import { expect, test } from "vitest";
import { kerf } from "./support/kerf.ts";

test("the built command replays a log on three threads as it does on one", async () => {
  const replay = (threads: string) =>
    kerf(["replay", "test/golden/v1.ndjson.gz", "--diff", "--threads", threads, "-o", "json"]);
  const [one, three] = [await replay("1"), await replay("3")];
  expect(JSON.parse(one.stdout).keyframes).toBeGreaterThan(1);
  expect(three).toEqual(one);
});
