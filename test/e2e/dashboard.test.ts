import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openLog } from "../../log/open.ts";
import { FLEET_LOG } from "../../schemas/fleet/records.ts";
import {
  button,
  card,
  expectAccessible,
  figure,
  launchChromium,
  link,
  openPage,
  rowOf,
  shows,
  startServer,
} from "./support/browser.ts";
import { kerf } from "./support/kerf.ts";
import { eventually } from "./support/processes.ts";

const dir = mkdtempSync(join(tmpdir(), "kerf-dashboard-test-"));
let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(async () => {
  await browser?.close();
  rmSync(dir, { recursive: true });
});

const mappedNodes = (page) => page.locator("[data-node]").evaluateAll((all) => all.map((each) => each.dataset.node));

describe("the demo's fleet", () => {
  let demo, shop;
  const get = async (path) => (await fetch(`${demo.url}/api/${path}`)).json();
  const consolidation = () =>
    eventually("A consolidation is done", async () => {
      for (const { reason, commandId } of (await get(`clusters/${shop.id}/series`)).disruptions) {
        const decision = reason === "Underutilized" && (await get(`clusters/${shop.id}/decisions/${commandId}`));
        if (decision.status === "done") return decision;
      }
      return false;
    });
  beforeAll(async () => {
    demo = await startServer(["demo", "--speed", "2"]);
    shop = await eventually("A PDB blocks a node", async () => {
      const { clusters } = await get("status");
      return clusters.find(({ blockers }) => blockers.some(({ reason }) => reason === "PodDisruptionBudget")) ?? false;
    });
  });
  afterAll(() => demo?.stop());

  test("leads from the fleet to the cause that blocks a node", async () => {
    const page = await openPage(browser, demo.url);
    await link(rowOf(page, shop.name), shop.name).waitFor();
    await expectAccessible(page);
    await link(rowOf(page, shop.name), shop.name).click();
    const blocker = card(page, "Blockers").getByRole("listitem").filter({ hasText: "billing/ledger" });
    await shows(blocker, /\$\d+\/mo/);
    await card(page, "Cost").locator("canvas").waitFor();
    await expectAccessible(page);
    for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
    expect(await card(page, "Blockers").locator(":focus").count()).toBe(1);
    await blocker.locator('a[href*="/nodes/"]').first().click();
    await shows(card(page, "Verdict"), /Blocked: Pod disruption budget.*billing\/ledger.*What would change it/);
    await shows(card(page, "Pods"), "billing/ledger-");
    await expectAccessible(page);

    await page.reload();
    await shows(card(page, "Verdict"), "billing/ledger");
  });

  test("rewinds to before a consolidation, and comes back to live", async () => {
    const decision = await consolidation();
    const removed = decision.before.filter(({ role }) => role === "removed").map(({ name }) => name);
    const page = await openPage(browser, `${demo.url}/clusters/${shop.id}/decisions/${decision.commandId}`);
    await shows(card(page, "Where each pod moved"), decision.moves[0].pod);
    expect(Number((await figure(page, "Realised saving").innerText()).replace(/[$/h]/g, ""))).toBeCloseTo(
      decision.realisedSavingPerHour,
      1,
    );
    await expectAccessible(page);

    await link(page, "Overview").click();
    await page.locator("[data-node]").first().waitFor();
    expect(await mappedNodes(page)).not.toContain(removed[0]);
    await page.getByRole("slider").fill(`${Math.floor(Date.parse(decision.at) / 1000) - 1}`);
    await page.locator(`[data-node="${removed[0]}"]`).waitFor();
    expect(await mappedNodes(page)).toEqual(expect.arrayContaining(removed));
    const at = new URL(page.url()).searchParams.get("at");
    expect(Date.parse(at)).toBeLessThan(Date.parse(decision.at));

    await link(page, "Fleet").click();
    const then = await get(`clusters/${shop.id}?at=${at}`);
    await shows(rowOf(page, shop.name), `$${then.costPerHour.toFixed(2)}/h`);
    expect(await button(page, "Freeze").count()).toBe(0);
    await expectAccessible(page);
    await link(rowOf(page, shop.name), shop.name).click();
    await page.locator(`[data-node="${removed[0]}"]`).waitFor();
    await button(page, "Back to live").click();
    await page.locator(`[data-node="${removed[0]}"]`).waitFor({ state: "detached" });
    expect(page.url()).not.toContain("at=");
  });

  test("runs a what-if, which its URL holds", async () => {
    const { endedAt } = await consolidation();
    const page = await openPage(browser, `${demo.url}/clusters/${shop.id}/what-if?pool=web&at=${endedAt}`);
    await page.getByLabel("Consolidate after").fill("Never");
    await page.getByLabel("Period").selectOption({ label: "15m" });
    const [answer] = await Promise.all([page.waitForResponse("**/api/**/what-if"), button(page, "Run").click()]);
    const { baseline, changed } = await answer.json();
    await shows(card(page, "Both arms"), /Baseline \$.*Changed \$.*consolidateAfter/);
    expect(baseline.evictions).toBeGreaterThan(0);
    expect(await figure(page, "Evictions").innerText()).toBe(`−${baseline.evictions}`);
    const ends = [baseline, changed].map(({ series }) => series.at(-1).costPerHour.toFixed(2));
    await shows(card(page, "Both arms"), `Baseline $${ends[0]}/hChanged $${ends[1]}/h`);
    expect(new URL(page.url()).searchParams.getAll("set")).toEqual(["web:consolidateAfter=Never"]);
    await expectAccessible(page);
  });

  test("sets a freeze and thaws it, with the keyboard", async () => {
    const reason = `<img src=x onerror="alert(1)"> sale`;
    const page = await openPage(browser, demo.url);
    await button(page, "Freeze").press("Enter");
    await page.getByLabel("Reason").and(page.locator(":focus")).waitFor();
    await page.keyboard.type(reason);
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await shows(card(page, "Freezes"), /In force(\d) of \1 acknowledged/);
    await shows(card(page, "Freezes"), reason);
    await shows(rowOf(page, shop.name), "Frozen");
    expect((await get("freezes")).freezes).toContainEqual(expect.objectContaining({ reason, state: "active" }));

    // The freeze can show before its dialog has closed, and until then that has the keyboard.
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await button(page, "Thaw").press("Enter");
    await button(page.getByRole("dialog"), "Thaw").press("Enter");
    await card(page, "Freezes").getByText(reason).first().waitFor({ state: "detached" });
    expect((await get("freezes")).freezes.filter(({ state }) => state === "active")).toEqual([]);
  });

  test("shows what a change would cover, takes names, and sends a double click once", async () => {
    const page = await openPage(browser, demo.url, /status of 400/);
    const dialog = page.getByRole("dialog");
    await button(page, "Start").click();
    const waves = [{ name: "first", selector: "search" }, { name: "rest" }];
    const spec = { amiSelectorTerms: [{ alias: "al2023@latest" }], waves };
    await page.getByLabel("ImageRollout").fill(JSON.stringify({ kind: "ImageRollout", metadata: { name: "x" }, spec }));
    await shows(dialog, /would be refused.*alias with a fixed version/);
    await page.keyboard.press("Escape");

    await button(page, "Freeze").click();
    await page.getByLabel("Reason").fill("deploy");
    await dialog.getByLabel("Clusters").fill("shpo");
    await page.keyboard.press("Enter");
    await shows(dialog.getByRole("alert"), "shpo selects no cluster");
    await dialog.getByLabel("Clusters").fill("shop, batch");
    await shows(dialog, "It covers 2 clusters: batch and shop.");
    let sent = 0;
    page.on("request", (request) => (sent += Number(request.url().endsWith("/api/freezes"))));
    await button(dialog, "Freeze").evaluate((element) => [element.click(), element.click()]);
    await shows(card(page, "Freezes"), "In force2 of 2 acknowledged");
    expect([sent, (await get("freezes")).freezes]).toMatchObject([1, [{ acknowledged: ["batch", "shop"] }]]);
    await button(page, "Thaw").click();
    await shows(dialog, "It covers 2 clusters: batch and shop.");
    await button(dialog, "Thaw").click();
    await shows(card(page, "Freezes"), "No freeze");
  });

  test("shows how much of the Savings Plan is used, and by whom", async () => {
    const page = await openPage(browser, demo.url);
    const plan = card(page, "Commitment base");
    await shows(plan, /every type at 28% off.*Use100% of \$1\.00\/h.*Unused\$0\.00\/h.*Coverage\d+% of the on-demand/);
    await shows(plan.getByRole("row").filter({ hasText: shop.name }), /^shop\s*[1-9]\d*%\s*\d+%\s*\d+%$/);
    await eventually("Each share has a row", async () => {
      const { shares } = (await get("policy")).policy.commitments[0];
      expect(await plan.getByRole("rowgroup").last().getByRole("row").count()).toBe(shares.length);
    });
    await expectAccessible(page);
  });

  test("verifies the chain, and finds the record of a decision", async () => {
    const { seq, commandId } = await consolidation();
    const page = await openPage(browser, `${demo.url}/clusters/${shop.id}/audit`);
    await page.getByText("The chain verifies.").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("repack firstWave");
    await page.keyboard.press("Enter");
    await page
      .locator(`a[href*="q=repack"]`)
      .and(link(page, `#${seq}`))
      .click();
    await shows(card(page, `Record #${seq}`), '"type": "Repack"');
    await expectAccessible(page);
    await link(page, `Decision ${commandId}`).click();
    await card(page, "Before").waitFor();
  });

  test("gives the whole policy on request, filters by label, and does not call a roll-back done at once", async () => {
    const page = await openPage(browser, demo.url);
    const changes = card(page, "Who changed what");
    await changes.getByRole("table").waitFor();
    for (const more of await changes.getByRole("button", { name: /^Show/ }).all()) await more.click();
    await changes.getByText("Applied a policy").click();
    await changes.getByText("Limit prod (nodes: 6, clusters: 2) on env=prod").waitFor();
    await page.getByLabel("Filter clusters").fill("env=prod team!=media");
    await rowOf(page, "batch").waitFor({ state: "detached" });
    expect(await page.locator(".cluster-name").allInnerTexts()).toEqual(["search", "shop"]);

    await button(page, "Roll back").click();
    await shows(page.getByRole("dialog"), /It covers .*staging/);
    await button(page.getByRole("dialog"), "Roll back").click();
    await shows(card(page, "Image rollouts"), /(Rolling|Pinned) back.*prodNot reached/);
  });
});

describe("a dump", () => {
  const NODE = `<img src=x onerror=alert(1)>%41?#&`;
  const POD = "<script>alert(2)<script>";
  const dump = join(dir, "hostile.yaml");
  beforeAll(() => {
    const example = readFileSync("examples/idle-cluster.yaml", "utf8");
    const hostile = example
      .replaceAll(/(name|nodeName): ip-10-0-1-11.ec2.internal/g, `$1: "${NODE}"`)
      .replace("log-agent-p2kx7", `"${POD}"`)
      .replaceAll(/(nodepool:|NodePool\n +metadata: \{ name:) default/g, "$1 constructor");
    writeFileSync(dump, hostile);
  });

  test("shows hostile names as text, and is walked with the arrow keys", async () => {
    const server = await startServer(["serve", dump]);
    onTestFinished(server.stop);
    const page = await openPage(browser, server.url);
    await page.locator(".cluster-name").click();
    await link(card(page, "Nodes"), "constructor").focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("ArrowRight");
    const nodes = await mappedNodes(page);
    expect(await page.locator(":focus").getAttribute("data-node")).toBe(nodes[2]);
    await page.keyboard.press("Home");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("heading", { level: 1 }), NODE);
    await shows(card(page, "Pods"), POD);
    expect(await page.locator("main :is(img, script)").count()).toBe(0);

    await page.goBack();
    await page.locator('[data-node="ip-10-0-1-13.ec2.internal"]').click();
    await shows(page.getByRole("timer"), "7m 20s");
    await link(page, "Audit").click();
    await page.getByText("A dump has no records").waitFor();
  });
});

test("asks for a token, follows a standby that takes over, shows controls only to a writer, and tells of a broken chain", async () => {
  const [read, write] = ["read-0123456789abcdef", "write-0123456789abcdef"];
  const [logs, log] = [join(dir, "logs"), join(dir, "logs", "one")];
  expect((await kerf(["import", "examples/idle-cluster.yaml", "--log", log])).status).toBe(0);
  const rival = await openLog(join(dir, "fleet"), { cluster: FLEET_LOG, warn() {} });
  await rival.lock();
  const server = await startServer(["serve", logs, "--log", join(dir, "fleet")], {
    env: { KERF_READ_TOKENS: read, KERF_WRITE_TOKENS: `ada:${write}` },
  });
  onTestFinished(server.stop);
  const page = await openPage(
    browser,
    server.url,
    /Failed to load resource: the server responded with a status of (422|5)/,
  );
  const enter = async (token) => {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
  };
  await enter("a-wrong-token");
  await shows(page.getByRole("alert"), "not one of this server's");
  await expectAccessible(page);
  await enter(read);
  await card(page, "Freezes").waitFor();
  await button(page, "Read only").click();
  await shows(page.getByRole("dialog"), "does not hold the fleet log");
  await rival.close();
  await page.getByRole("dialog").getByText("does not hold the fleet log").waitFor({ state: "detached" });
  expect(await button(page, "Freeze").count()).toBe(0);
  await enter(write);
  await button(page, "Freeze").waitFor();

  await page.locator(".cluster-name").click();
  await link(page, "Audit").click();
  await page.getByText("The chain verifies.").waitFor();
  const segment = join(
    log,
    readdirSync(log).find((name) => name.endsWith(".ndjson")),
  );
  writeFileSync(segment, readFileSync(segment, "utf8").replace("ip-10-0-1-11", "ip-10-0-1-99"));
  await button(page, "Verify again").click();
  await shows(page.getByRole("alert"), /The chain is broken.*sound up to record #\d+/);
});
