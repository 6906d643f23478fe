import { expect, test } from "vitest";
import { CallError } from "../../clients/call-error.ts";
import type { KubeClient, WatchEvent } from "../../clients/kube.ts";
import { Mirror } from "../../producers/mirror.ts";
import { watchKind } from "../../producers/watch.ts";
import { brief, virtualContext } from "./virtual-time.ts";

const namespace = (name: string, resourceVersion = "1") => ({
  metadata: { name, uid: name, resourceVersion, creationTimestamp: "2027-01-01T00:00:00Z" },
});
const refused = (code: string) => new CallError("refused", code, code);

/** Serves `names` in pages of two, and leaves each watch for the test to play. */
function stage(names: string[]) {
  const { context, stop, after } = virtualContext();
  const server = {
    names,
    beforePage: (_offset: number): unknown => undefined,
    beforeWatch: (): unknown => undefined,
    listedAtMs: [] as number[],
    watches: [] as { from: string; send(event: WatchEvent): void; end(): void; fail(error: Error): void }[],
  };
  const kube: Partial<KubeClient> = {
    async list(_kind, options) {
      const offset = Number(options?.continueToken ?? 0);
      if (offset === 0) server.listedAtMs.push(context.clock.monotonicMs());
      await server.beforePage(offset);
      const items = server.names.slice(offset, offset + 2).map((name) => namespace(name));
      return { items, resourceVersion: "10", continueToken: server.names[offset + 2] && `${offset + 2}` };
    },
    async watch(_kind, from, send, signal) {
      server.beforeWatch();
      await new Promise<void>((end, fail) => {
        server.watches.push({ from, send, end, fail });
        signal.addEventListener("abort", () => end());
      });
    },
  };
  const done = watchKind(kube as KubeClient, new Mirror("Namespace", [], []), context);
  const watch = () => server.watches.at(-1)!;
  return { server, context, stop, done, watch, after: async (ms: number) => (await after(ms)).map(brief) };
}

const failWith = (error: Error) => () => {
  throw error;
};

test("asks for the next page only once the last is durable, and is synced only after all", async () => {
  const { context, after } = stage(["a", "b", "c"]);
  context.drained = () => context.clock.sleep(100);
  expect(await after(99)).toEqual(["NamespaceObserved a", "NamespaceObserved b"]);
  expect(await after(1)).toEqual(["NamespaceObserved c", "WatchSynced"]);
});

test("resumes from the last event or bookmark, with no list and no loss", async () => {
  const { server, watch, after } = stage([]);
  await after(0);
  watch().send({ type: "ADDED", object: namespace("a", "11") });
  watch().end();
  expect(await after(5000)).toEqual(["NamespaceObserved a"]);
  watch().send({ type: "DELETED", object: namespace("a", "12") });
  watch().send({ type: "BOOKMARK", object: { metadata: { resourceVersion: "40" } } });
  watch().end();
  expect(await after(5000)).toEqual(["ObjectRemoved a"]);
  expect(server.watches.map(({ from }) => from)).toEqual(["10", "11", "40"]);
  expect(server.listedAtMs).toEqual([0]);
});

test("does not spin on a server that ends every watch at once", async () => {
  const { server, watch, after } = stage([]);
  await after(0);
  watch().end();
  await after(999);
  expect(server.watches).toHaveLength(1);
});

test("after 410 Gone it emits only the differences", async () => {
  const { server, watch, after } = stage(["a", "b", "c"]);
  await after(0);
  server.names = ["a", "c", "d"];
  watch().fail(refused("Expired"));
  expect(await after(2000)).toEqual([
    expect.stringMatching(/^WatchLost .*410 Gone/),
    "NamespaceObserved d",
    "ObjectRemoved b",
    "WatchSynced",
  ]);
});

test("a list that breaks off removes nothing", async () => {
  const { server, watch, after } = stage(["a", "b", "c"]);
  await after(0);
  server.beforePage = (offset) => offset > 0 && Promise.reject(refused("Expired"));
  watch().fail(refused("Expired"));
  expect(await after(30_000)).toEqual([expect.stringMatching(/^WatchLost/)]);
  server.beforePage = () => undefined;
  expect(await after(6000)).toEqual(["WatchSynced"]);
});

test("records each cause of an outage once, and backs off to 5 s", async () => {
  const { server, watch, after } = stage([]);
  await after(0);
  server.beforePage = failWith(refused("NotServed"));
  watch().fail(refused("NotServed"));
  expect(await after(20_000)).toEqual([expect.stringMatching(/^WatchLost .*CRD is missing/)]);
  expect(server.listedAtMs).toEqual([0, 250, 750, 1750, 3750, 7750, 12_750, 17_750]);
  server.beforePage = failWith(refused("Forbidden"));
  expect(await after(20_000)).toEqual([expect.stringMatching(/^WatchLost Forbidden/)]);
  server.beforePage = () => undefined;
  expect(await after(6000)).toEqual(["WatchSynced"]);
  watch().fail(refused("Forbidden"));
  expect(await after(0)).toEqual([expect.stringMatching(/^WatchLost Forbidden/)]);
});

test("stays lost while it may list but not watch", async () => {
  const { server, watch, after } = stage([]);
  await after(0);
  server.beforeWatch = failWith(refused("Forbidden"));
  watch().fail(refused("Forbidden"));
  expect(await after(60_000)).toEqual([expect.stringMatching(/^WatchLost Forbidden/)]);
});

test("stops without a word, even in a list that never answers", async () => {
  const { server, watch, after, stop, done } = stage([]);
  await after(0);
  server.beforePage = () => new Promise(() => undefined);
  watch().fail(new Error("broken"));
  await after(1000);
  stop.abort();
  await done;
  expect(await after(10_000)).toEqual([]);
});

test("watches from the first page on, and lets no later page undo what the watch has told", async () => {
  const { server, context, watch, after } = stage(["a", "b", "c", "d"]);
  server.beforePage = (offset) => offset > 0 && context.clock.sleep(90_000);
  await after(0);
  watch().send({ type: "DELETED", object: namespace("c", "11") });
  watch().send({ type: "ADDED", object: namespace("e", "12") });
  expect(await after(1)).toEqual(["NamespaceObserved e"]);
  expect(await after(90_000)).toEqual(["NamespaceObserved d", "WatchSynced"]);
});

test("asks again for a later page that is turned away, and keeps the earlier ones", async () => {
  const { server, after } = stage(["a", "b", "c"]);
  let refusals = 3;
  server.beforePage = (offset) => {
    if (offset > 0 && refusals-- > 0) throw new CallError("throttled", "TooManyRequests", "Too many requests");
  };
  expect((await after(3000)).slice(2)).toEqual(["NamespaceObserved c", "WatchSynced"]);
  expect(server.listedAtMs).toEqual([0]);
});
