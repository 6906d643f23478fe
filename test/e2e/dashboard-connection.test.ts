import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { dollars } from "../../web/format.ts";
import { summaryOf } from "../hub/support.ts";
import { button, card, figure, launchChromium, link, openPage, rowOf, shows, startServer } from "./support/browser.ts";
import { kerf, kerfJson } from "./support/kerf.ts";
import { eventually } from "./support/processes.ts";

const EXAMPLE = "examples/idle-cluster.yaml";
const LOST = /Failed to load resource: net::/;

const dir = mkdtempSync(join(tmpdir(), "kerf-connection-test-"));
let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(async () => {
  await browser?.close();
  rmSync(dir, { recursive: true });
});

const alert = (page, text) => page.getByRole("alert").filter({ hasText: text });

/** A clock cannot be paused in the past, which the time that was named may be once a slow page hears of it. */
const pause = (page) => eventually("The page's clock stops", () => page.clock.pauseAt(Date.now() + 2000));

/** Moves the page's clock on until that shows, so that no time limit is waited out. */
const hurryUntil = (page, locator) =>
  eventually("The page runs out of patience", async () => {
    await page.clock.fastForward(6000);
    return (await locator.count()) > 0;
  });

test("a server that restarts with other data is asked everything again, whether or not it was missed", async () => {
  const dump = join(dir, "shop.yaml");
  const dearer = readFileSync(EXAMPLE, "utf8").replaceAll("m6i.", "r6i.");
  const costs = [];
  let server;
  async function serve(text) {
    await server?.stop();
    writeFileSync(dump, text);
    server = await startServer(["serve", dump], { port: server?.port });
  }
  const planned = async () => dollars((await kerfJson(["plan", dump])).costPerHour.before);
  await serve(readFileSync(EXAMPLE, "utf8"));
  onTestFinished(() => server.stop());
  const page = await openPage(browser, `${server.url}/clusters/shop`, LOST, { fakeClock: true });
  costs.push(await planned());
  await shows(figure(page, /^Cost/), costs[0]);

  await server.stop();
  await shows(alert(page, "Disconnected"), "Check that it runs");
  await serve(dearer);
  costs.push(await planned());
  expect(costs[1]).not.toBe(costs[0]);
  await shows(figure(page, /^Cost/), costs[1]);
  await alert(page, "Disconnected").waitFor({ state: "detached" });

  // As for a laptop that sleeps through the restart: none of its requests fails.
  await pause(page);
  await serve(readFileSync(EXAMPLE, "utf8"));
  await page.clock.resume();
  await shows(figure(page, /^Cost/), costs[0]);
});

test("an open page follows its dump as that is edited and deleted", async () => {
  const dump = join(dir, "edited.yaml");
  const planned = async () => dollars((await kerfJson(["plan", dump])).costPerHour.before);
  writeFileSync(dump, readFileSync(EXAMPLE));
  const server = await startServer(["serve", dump]);
  onTestFinished(server.stop);
  const page = await openPage(browser, `${server.url}/clusters/edited`, /Failed to load resource/);
  const before = await planned();
  await shows(figure(page, /^Cost/), before);

  writeFileSync(dump, readFileSync(EXAMPLE, "utf8").replaceAll("m6i.", "r6i."));
  const after = await planned();
  expect(after).not.toBe(before);
  await shows(figure(page, /^Cost/), after);

  rmSync(dump);
  await page.getByText("This is out of date.").first().waitFor();
});

test("a slow answer is waited for, a hung server is not, and a change sent to it is unconfirmed", async () => {
  const logs = join(dir, "logs");
  await kerf(["import", EXAMPLE, "--log", join(logs, "quiet"), "--cluster", "quiet"]);
  const lastHeard = summaryOf("quiet", { atMs: Date.now() - 600_000, labels: { env: "prod" } });
  writeFileSync(join(logs, "quiet", "kerf.summary.json"), JSON.stringify(lastHeard));
  const server = await startServer(["serve", logs, EXAMPLE]);
  onTestFinished(server.stop);
  const page = await openPage(browser, server.url, LOST, { fakeClock: true });
  await shows(rowOf(page, "quiet"), /\$2\.00\/h.*UnknownSilent1\dm/);
  await shows(page.locator(".stat", { hasText: "Sick nodes" }), "Unknown in quiet");

  const [held, statuses] = [[], new Set()];
  page.on("request", (request) => request.url().endsWith("/api/status") && statuses.add(request));
  for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => statuses.delete(request));
  await page.route(/\/api\/clusters\/[^/]+$/, (route) => held.push(route));
  await link(page, "idle-cluster").click();
  await eventually("The page asks for the cluster", () => held.length > 0);
  // A jump would also run out the time limit of a status that is on its way.
  await pause(page);
  await eventually("No status is awaited", () => statuses.size === 0);
  await page.clock.fastForward("03:00");
  await page.clock.resume();
  await held[0].continue();
  await card(page, "Nodes").waitFor();
  expect(held).toHaveLength(1);

  await link(page, "Fleet").click();
  await button(page, "Freeze").click();
  await page.getByLabel("Reason").fill("sale");
  await shows(page.getByRole("dialog"), "It covers 1 cluster: quiet");
  const sent = [];
  page.on("request", (request) => request.url().endsWith("/api/freezes") && sent.push(request.method()));
  server.child.kill("SIGSTOP");
  await page.keyboard.press("Enter");
  await hurryUntil(page, page.getByText("What you see is from"));
  await shows(alert(page, "Unconfirmed"), "may or may not have been made, and will not be sent again");
  await button(page.getByRole("dialog"), "Close").last().click();
  await shows(page.getByRole("region", { name: "Time" }), "Disconnected");

  server.child.kill("SIGCONT");
  await alert(page, "Disconnected").waitFor({ state: "detached" });
  expect(sent).toEqual(["POST"]);
});
