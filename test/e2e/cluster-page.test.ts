import { expect, onTestFinished, test } from "vitest";
import { dollars, wholeDollars } from "../../web/format.ts";
import { dumpOf, host, hosting, minutesAgo, repacking } from "../analysis/advice-support.ts";
import { saved } from "../cli/support.ts";
import { merge, pdb, pool } from "../support/manifests.ts";
import { browse, card, expectAccessible, link, shows, startServer } from "./support/browser.ts";
import { kerfJson } from "./support/kerf.ts";

test("a served dump shows the waste, the teams and the plan of the command line, at the same prices", async () => {
  const held = ["a", "b", "c", "d", "e"].map((name) => hosting(name, { app: "db", atMs: minutesAgo(30) }));

  const dump = dumpOf(
    repacking({ consolidateAfter: "0s" }),
    held.map(([machine, pod]) => [machine, merge(pod, { metadata: { labels: { team: "<b>data</b>" } } })]),
    pdb("db", 0, { spec: { minAvailable: null, maxUnavailable: 0 } }),
    pool({ name: "broken", annotations: { "kerf.dev/empty-after": "soon" } }),
    host("free", { lastPodEventAtMs: minutesAgo(60) }),
  );
  const source = [dump, "--prices", saved({ "m6i.large": 0.5 })];
  const server = await startServer(["serve", ...source]);
  onTestFinished(server.stop);
  const [waste, plan] = await Promise.all([
    kerfJson(["waste", ...source, "--by", "label=team"]),
    kerfJson(["plan", ...source]),
  ]);
  expect(plan.commands).toMatchObject([{ remove: ["free"] }]);
  const page = await browse(server.url);
  await shows(page.locator(".stat", { hasText: "Cost" }), `${wholeDollars(waste.cost.perMonth)} a month`);
  await link(page, "1 alert").click();
  await shows(card(page, "Alerts"), /^Alerts1NodePool broken.*empty-after/);

  await shows(page.locator(".stat", { hasText: "Waste" }), `${wholeDollars(waste.waste.perMonth)} a month`);
  await shows(page.getByRole("note"), /NodePool broken: .*empty-after/);
  await shows(card(page, "Plan"), `${dollars(plan.costPerHour.after)}/h after`);
  await shows(card(page, "Plan"), /Would remove\s*free/);

  await card(page, "Teams").getByRole("textbox").fill("team");
  await page.keyboard.press("Enter");
  const [{ name, costPerMonth, wastePerMonth }] = waste.groups;
  await shows(
    card(page, "Teams").getByRole("row", { name }),
    `5${wholeDollars(costPerMonth)}${wholeDollars(wastePerMonth)}`,
  );

  const blocker = card(page, "Blockers").getByRole("listitem");
  await shows(blocker, `${wholeDollars(waste.blockers[0].perMonth)}/mo`);
  expect(await blocker.count()).toBe(1);
  await blocker.getByRole("button", { name: "and 2 more" }).click();
  await blocker.getByRole("button", { name: "Show fewer" }).waitFor();
  expect(await blocker.getByRole("link").count()).toBe(6);
  await page.getByLabel("Filter nodes").fill("default/db");
  await page.locator("[data-node=free]").waitFor({ state: "detached" });
  expect(await page.locator("[data-node]").count()).toBe(5);
  await expectAccessible(page);

  await blocker.getByRole("link", { name: "Pool default" }).click();
  await link(card(page, "Nodes").getByRole("table"), "free").click();
  await page.waitForURL("**/nodes/free");
});
