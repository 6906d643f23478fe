import { AxeBuilder } from "@axe-core/playwright";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { eventually, freePort, startProcess } from "./processes.ts";

const MAIN = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));

export const launchChromium = () =>
  chromium.launch({ executablePath: process.env.KERF_TEST_CHROMIUM || "/usr/bin/chromium" });

/** Starts the built `kerf demo` or `kerf serve` on loopback, and resolves once it answers. */
export async function startServer(args: string[], { env = {}, port = 0 } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "kerf-dashboard-"));
  port ||= await freePort();
  const argv = [process.execPath, MAIN, ...args, "--listen", `127.0.0.1:${port}`];
  const started = startProcess(dir, "kerf", argv, { TMPDIR: dir, ...env });
  const url = `http://127.0.0.1:${port}`;
  await eventually("Kerf answers", async () => started.child.exitCode !== null || (await fetch(url)).ok);
  if (started.child.exitCode !== null) throw new Error(`Kerf ended:\n${readFileSync(join(dir, "kerf.log"), "utf8")}`);
  async function stop() {
    await started.stop();
    rmSync(dir, { recursive: true, force: true });
  }
  return { url, port, child: started.child, stop };
}

/** A tab for one test, which fails if it logs an error other than those `expected`, or asks any other host. */
export async function openPage(
  browser: Browser,
  url: string,
  expected?: RegExp,
  { fakeClock = false } = {},
): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 }, reducedMotion: "reduce" });
  const page = await context.newPage();
  page.setDefaultTimeout(90_000);
  const errors: string[] = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()));
  // The console gives only the status of a request that failed.
  const refusals: string[] = [];
  page.on("response", async (response) => {
    if (response.status() >= 400) refusals.push(`${response.url()} ${await response.text().catch(String)}`);
  });
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("dialog", (dialog) => errors.push(`A script opened a dialog: ${dialog.message()}`));
  page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || errors.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    const unexpected = errors.filter((error) => !expected?.test(error));
    expect(unexpected, refusals.join("\n")).toEqual([]);
  });
  if (fakeClock) await page.clock.install();
  await page.goto(url);
  return page;
}

/** A browser and a tab, for one test of a file that needs none otherwise. */
export async function browse(url: string, expected?: RegExp): Promise<Page> {
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  return openPage(browser, url, expected);
}

export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const figure = (page: Page, label: string | RegExp) =>
  page.locator(".stat", { has: page.locator("dt", { hasText: label }) }).locator(".stat-value");
/** A cluster's row in the fleet's table. */
export const rowOf = (page: Page, cluster: string) =>
  card(page, "Clusters")
    .getByRole("row")
    .filter({ has: link(page, cluster) });

export const card = (page: Page, name: string | RegExp) => page.getByRole("region", { name, exact: true });

/** Waits until the element's text holds this. */
export const shows = (locator: Locator, text: string | RegExp) => locator.filter({ hasText: text }).first().waitFor();

/** No serious or critical finding in the light theme, nor of contrast in the dark one, which changes only colours. */
export async function expectAccessible(page: Page): Promise<void> {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    if (colorScheme === "dark") axe.withRules(["color-contrast", "link-in-text-block"]);
    const findings = (await axe.analyze()).violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    expect(findings, `${page.url()} in the ${colorScheme} theme`).toEqual([]);
  }
}
