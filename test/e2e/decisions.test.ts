import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { card, launchChromium, openPage, shows, startServer } from "./support/browser.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-decisions-"));
let browser, server;
beforeAll(async () => {
  const log = join(dir, "log");
  const args = ["import", "examples/idle-cluster.yaml", "--log", log, "--cluster", "shop"];
  execFileSync(process.execPath, ["dist/cli/main.js", ...args]);
  [browser, server] = await Promise.all([launchChromium(), startServer(["serve", log])]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), server?.stop()]);
  rmSync(dir, { recursive: true });
});

test("advice is listed with its saving, and its page says what would happen", async () => {
  const page = await openPage(browser, `${server.url}/clusters/shop`);
  await shows(card(page, "Decisions").getByRole("row"), /Advice only.*\$0\.\d+/);
  await page.getByRole("link", { name: "Remove 1 node" }).click();
  await shows(card(page, "Before"), "Would remove");
  expect(await page.getByText("Removed", { exact: true }).count()).toBe(0);
});

test("while the log is being read, nothing says that there was no disruption", async () => {
  const page = await openPage(browser, `${server.url}/clusters/shop`);
  await shows(card(page, "Decisions"), "Remove 1 node");
  const series = await (await fetch(`${server.url}/api/clusters/shop/series`)).json();
  await page.route("**/series?*", (route) => route.fulfill({ json: { ...series, partial: true, disruptions: [] } }));
  await page.reload();
  await shows(card(page, "Decisions"), "Still reading");
  await shows(page.locator(".history"), "Still reading");
  await page.unroute("**/series?*");
  await shows(card(page, "Decisions"), "Remove 1 node");
  await page.getByText("Still reading").first().waitFor({ state: "detached" });
});
