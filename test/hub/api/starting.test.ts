import { expect, onTestFinished, test, vi } from "vitest";
import { statusLines } from "../../../cli/fleet/lines.ts";
import { systemClock } from "../../../clients/clock.ts";
import { Access } from "../../../hub/api/access.ts";
import { serveHub } from "../../../hub/api/serve.ts";
import { RunningHub } from "../../../hub/running.ts";
import { placesOf } from "../../../hub/sources/places.ts";
import { SourceShelf } from "../../../hub/sources/shelf.ts";
import { EXAMPLE } from "../../cli/support.ts";
import { call, inThisThread } from "./support.ts";

/** A hub that reads its dump only when told to. */
async function slowHub(limits) {
  const warn = () => {};
  const shelf = new SourceShelf(await placesOf([EXAMPLE]), { warn });
  const scan = shelf.scan.bind(shelf);
  let read;
  const told = new Promise((resolve) => (read = resolve));
  shelf.scan = (...args) => told.then(() => scan(...args));
  const hub = new RunningHub({ clock: systemClock, processId: "hub", warn, downlinks: [], shelf });
  void hub.start();
  const options = { server: "hub", access: await Access.load("127.0.0.1", {}, {}, warn), warn, limits };
  const { url, close } = await serveHub(hub, { host: "127.0.0.1", port: 0 }, { ...options, spawn: inThisThread });
  onTestFinished(async () => {
    read();
    await close();
    await hub.close();
  });
  return { hub, read, get: (path) => call(url, "GET", path) };
}

test("a hub says that it is still reading, and until it has, denies no cluster", async () => {
  const { hub, read, get } = await slowHub();
  expect((await get("/api/status")).body).toMatchObject({ clusters: [], problems: [{ kind: "Starting" }] });
  for (const selector of [undefined, "env=prod"])
    expect(statusLines(hub.status(selector), selector)[0]).toBe("No cluster to show yet.");
  const looked = vi.spyOn(hub, "logOf");
  const answers = Promise.all(["idle-cluster", "other"].map((name) => get(`/api/clusters/${name}`)));
  await vi.waitUntil(() => new Set(looked.mock.calls.flat()).size === 2, 30_000);
  read();
  expect(await answers).toMatchObject([{ status: 200, body: { nodeCount: 4 } }, { status: 404 }]);
  expect(hub.status().problems).toEqual([]);
});

test("a question waits for a source no longer than for a log", async () => {
  const { get } = await slowHub({ requestSeconds: 0 });
  expect(await get("/api/clusters/idle-cluster")).toMatchObject({
    status: 503,
    body: { message: expect.stringContaining("not yet read") },
  });
});
