import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { card, launchChromium, openPage, shows, startServer } from "./support/browser.ts";
import { kerf } from "./support/kerf.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-what-if-page-"));
let browser, server, cluster;
beforeAll(async () => {
  const log = join(dir, "log");
  await kerf(["simulate", "idle", "--log", log]);
  [browser, server] = await Promise.all([launchChromium(), startServer(["serve", log])]);
  cluster = `${server.url}/clusters/simulated`;
});
afterAll(async () => {
  await browser?.close();
  await server?.stop();
  rmSync(dir, { recursive: true });
});

test("a what-if starts from a pool, refuses a slip, and follows the address back", async () => {
  const page = await openPage(browser, `${cluster}/what-if?pool=default`, /status of 400/);
  const [yaml, clock, empty] = ["YAML", "Consolidate after", "Remove empty nodes after"].map((label) =>
    page.getByLabel(label, { exact: true }),
  );
  const run = () => page.getByRole("button", { name: "Run" }).click();
  const [own, before] = [await yaml.inputValue(), await clock.inputValue()];
  await run();
  await shows(page.locator(".stat", { hasText: "Evictions" }), /\d+, unchanged/);

  await yaml.fill(own.replace("consolidateAfter", "consolidateAftr"));
  await run();
  await shows(page.getByRole("alert"), /consolidateAftr.*Did you mean consolidateAfter\?/);

  await page.goBack();
  await card(page, "Both arms").waitFor();
  expect([await yaml.inputValue(), await empty.inputValue()]).toEqual([own, before]);
  await clock.fill("7s");
  expect(await empty.inputValue()).toBe("7s");
});

test("Audit counts from the moment on show, and opens a record in view on a narrow screen", async () => {
  const page = await openPage(browser, `${cluster}/audit?at=2027-01-04T09:01:00Z&since=-1m`);
  await page.setViewportSize({ width: 800, height: 700 });
  await card(page, "Records").getByRole("link").first().click();
  const record = card(page, /^Record #\d+$/);
  await record.getByRole("group", { name: "The record as JSON" }).waitFor();
  const { y, height } = await record.boundingBox();
  expect(y).toBeGreaterThan(0);
  expect(y + height).toBeLessThanOrEqual(701);
});

test("Audit offers the types beside a search that was refused", async () => {
  const page = await openPage(browser, `${cluster}/audit?since=soon`, /status of 400/);
  await shows(page.getByRole("alert"), "soon");
  await page.getByLabel("Type").selectOption("Decision");
  await page.getByLabel("Since").fill("");
  await page.keyboard.press("Enter");
  await page.waitForURL(/type=Decision/);
  await shows(card(page, "Records").getByRole("row"), "Decision");
});
