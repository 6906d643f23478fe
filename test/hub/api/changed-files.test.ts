import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { placesOf } from "../../../hub/sources/places.ts";
import { SourceShelf } from "../../../hub/sources/shelf.ts";
import { EXAMPLE, json, scratch } from "../../cli/support.ts";
import { serving } from "./support.ts";

const CHEAP = readFileSync(EXAMPLE, "utf8");
const DEAR = CHEAP.replaceAll("m6i.", "r6i.");

/** Makes the change, waits until the fleet's row has it, and gives that row with the cluster's page. */
async function shownAfter(server, change) {
  const row = () => server.hub.status().clusters[0];
  const figures = () => `${row()?.freshness} ${row()?.costPerHour}`;
  const before = figures();
  expect((await server.get("/api/clusters/shop")).status).toBe(200);
  change();
  await vi.waitUntil(() => figures() !== before, { timeout: 25_000 });
  return { row: row(), page: (await server.get("/api/clusters/shop")).body };
}

/** In one step, and with the time of modification that the old file had. */
function replace(path, content) {
  const next = scratch("next");
  writeFileSync(next, content);
  utimesSync(next, 1, 1);
  renameSync(next, path);
}

test("a dump that is replaced deep in its folder, with the same size and time, has one cost", async () => {
  const folder = scratch("shop");
  const file = join(folder, "all", "objects.yaml");
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(join(folder, "namespace.yaml"), "{ apiVersion: v1, kind: Namespace, metadata: { name: shop } }");
  replace(file, CHEAP);
  const { row, page } = await shownAfter(await serving([folder]), () => replace(file, DEAR));
  const { before } = (await json("plan", folder)).costPerHour;
  expect([row.costPerHour, page.costPerHour]).toEqual([before, before]);
}, 60_000);

test("a dump that is deleted is unreadable on its page as in its row", async () => {
  const file = scratch("shop.yaml");
  cpSync(EXAMPLE, file);
  const { row, page } = await shownAfter(await serving([file]), () => rmSync(file));
  expect([row.freshness, page.error]).toEqual(["unreadable", "LogUnreadable"]);
}, 60_000);

test("an export that is replaced has one cost", async () => {
  async function exportOf(text) {
    const [dump, out] = [scratch("dump.yaml"), scratch("out.ndjson")];
    writeFileSync(dump, text);
    await json("export", dump, "--cluster", "shop", "--out", out);
    return gzipSync(readFileSync(out));
  }
  const [file, dear] = [scratch("shop.ndjson.gz"), await exportOf(DEAR)];
  replace(file, await exportOf(CHEAP));
  const { row, page } = await shownAfter(await serving([file]), () => replace(file, dear));
  expect([row.freshness, page.costPerHour]).toEqual(["recorded", row.costPerHour]);
}, 60_000);

test("a dump that is being written is read once it stands still, or at the next thorough look", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const file = scratch("shop.yaml");
  writeFileSync(file, CHEAP);
  const shelf = new SourceShelf(await placesOf([file]), { warn() {} });
  async function look(text) {
    if (text !== undefined) writeFileSync(file, text);
    await shelf.scan({ covers: () => false }, new AbortController().signal);
    const [{ freshness, figures }] = shelf.sightings;
    return { freshness, figures };
  }
  const cheap = await look();
  for (const text of ["", DEAR.slice(0, DEAR.length / 2), DEAR]) expect(await look(text)).toEqual(cheap);
  const dear = await look();
  expect(dear.freshness).toBe("recorded");
  expect(dear).not.toEqual(cheap);

  vi.advanceTimersByTime(15_000);
  expect((await look("")).freshness).toBe("unreadable");
  await look(CHEAP);
  expect(await look()).toEqual(cheap);
}, 60_000);
