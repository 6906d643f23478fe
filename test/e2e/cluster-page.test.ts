import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { dumpOf, host, hosting, minutesAgo, repacking } from "../analysis/advice-support.ts";
import { merge, pdb, pool } from "../support/manifests.ts";
import { card, expectAccessible, launchChromium, openPage, shows, startServer } from "./support/browser.ts";

const dollars = (amount) => `$${Math.round(amount).toLocaleString("en-US")}`;

test("a served dump shows the waste, the teams and the plan of the command line", async () => {
  const held = ["a", "b", "c", "d", "e"].map((name) => hosting(name, { app: "db", atMs: minutesAgo(30) }));

  const dump = dumpOf(
    repacking({ consolidateAfter: "0s" }),
    held.map(([machine, pod]) => [machine, merge(pod, { metadata: { labels: { team: "<b>data</b>" } } })]),
    pdb("db", 0, { spec: { minAvailable: null, maxUnavailable: 0 } }),
    pool({ name: "broken", annotations: { "kerf.dev/empty-after": "soon" } }),
    host("free", { lastPodEventAtMs: minutesAgo(60) }),
  );
  const ask = (...args) =>
    JSON.parse(execFileSync(process.execPath, ["dist/cli/main.js", ...args, dump, "-o", "json"], { encoding: "utf8" }));
  const [server, browser] = await Promise.all([startServer(["serve", dump]), launchChromium()]);
  onTestFinished(() => Promise.all([server.stop(), browser.close()]).then(() => undefined));
  const [waste, plan] = [ask("waste", "--by", "label=team"), ask("plan")];
  expect(plan.commands).toMatchObject([{ remove: ["free"] }]);
  const page = await openPage(browser, `${server.url}/clusters/file`);
  page.setDefaultTimeout(40_000);

  await shows(page.locator(".stat", { hasText: "Waste" }), `${dollars(waste.waste.perMonth)} a month`);
  await shows(page.getByRole("note"), /NodePool broken: .*empty-after/);
  await shows(card(page, "Plan"), `$${plan.costPerHour.after.toFixed(3)}/h after`);
  await shows(card(page, "Plan"), /Would remove\s*free/);

  await card(page, "Teams").getByRole("textbox").fill("team");
  await page.keyboard.press("Enter");
  const [{ name, costPerMonth, wastePerMonth }] = waste.groups;
  await shows(card(page, "Teams").getByRole("row", { name }), `5${dollars(costPerMonth)}${dollars(wastePerMonth)}`);

  const blocker = card(page, "Blockers").getByRole("listitem");
  await shows(blocker, `${dollars(waste.blockers[0].perMonth)}/mo`);
  expect(await blocker.count()).toBe(1);
  await blocker.getByRole("button", { name: "and 2 more" }).click();
  await expect.poll(() => blocker.getByRole("link").count()).toBe(6);
  await page.getByLabel("Filter nodes").fill("default/db");
  await expect.poll(() => page.locator("[data-node]").count()).toBe(5);
  await expectAccessible(page);

  await blocker.getByRole("link", { name: "Pool default" }).click();
  await page.waitForURL("**/pools/default");
});
