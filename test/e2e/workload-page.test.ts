import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { card, expectAccessible, launchChromium, openPage, shows, startServer } from "./support/browser.ts";
import { kerf } from "./support/kerf.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-workload-page-"));
let browser, server;
beforeAll(async () => {
  await kerf(["simulate", "demo", "--log", join(dir, "log")]);
  [browser, server] = await Promise.all([launchChromium(), startServer(["serve", join(dir, "log")])]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), server?.stop()]);
  rmSync(dir, { recursive: true });
});

const follow = (within, name) => within.getByRole("link", { name }).first().click();

test("a search leads to a workload's moves, and on to a pod, its pool, and the launch of a node", async () => {
  const page = await openPage(browser, `${server.url}/clusters/simulated?q=web-api`);
  await follow(page, "Search the workloads");
  await shows(page.getByRole("main"), "No workload matches");
  await page.getByRole("searchbox").fill("web");
  await follow(page.getByRole("table"), /^web$/);
  await shows(card(page, "Moves"), "Evicted by Kerf, to consolidate.");
  await expectAccessible(page);

  await follow(card(page, "Pods"), /^web-/);
  await card(page, "Pod").waitFor();
  expect(await card(page, "Pod").getByRole("link").allTextContents()).toEqual([
    expect.stringMatching(/^ip-/),
    "default",
    "web",
  ]);
  await follow(card(page, "Pod"), "default");
  await shows(card(page, "YAML"), "consolidateAfter: 1m30s");
  await follow(card(page, "Launches"), /^default-/);
  // The pool's page has a Life too.
  await card(page, "Launches").waitFor({ state: "detached" });
  await card(page, "Life")
    .getByRole("button", { name: /^Launch/ })
    .click();
  await card(page, "Life").getByRole("listitem").last().getByRole("link").first().click();
  await shows(card(page, "Verdict"), "It is being launched.");
});
