import { expect, onTestFinished, test, vi } from "vitest";
import { Readers } from "../../../hub/api/readers.ts";
import { LIMITS } from "../../../schemas/api/common.ts";
import { logsOf, PROOF, serving } from "./support.ts";

/** Threads that answer only when told to. */
function pool(limits) {
  const threads = [];
  const spawn = ({ address }, onMessage, onEnd) => {
    const asked = [];
    const thread = { cluster: address.cluster, asked, ended: false, crash: onEnd };
    threads.push(Object.assign(thread, { answer: () => onMessage({ id: asked.shift().id, json: address.cluster }) }));
    return { postMessage: (message) => asked.push(message), terminate: async () => (thread.ended = true) };
  };
  const readers = new Readers({ limits: { ...LIMITS, ...limits }, yields: false, warn: () => {}, spawn });
  onTestFinished(() => readers.close());
  const ask = (cluster, route = "cluster", signal = new AbortController().signal) =>
    readers.ask({ location: "logs", cluster }, { route }, signal).catch((error) => error.code);
  return { threads, ask, running: () => threads.filter(({ ended }) => !ended).map(({ cluster }) => cluster) };
}

test("a few logs are open at a time: others wait, up to a limit, and take the place of one that is idle", async () => {
  const { threads, ask, running } = pool({ openLogs: 2, waitingRequests: 4 });
  const answers = ["a", "b", "a", "c"].map((cluster) => ask(cluster));
  expect(await ask("a")).toBe("Busy");
  expect(running()).toEqual(["a", "b"]);
  threads[0].answer();
  threads[1].answer();
  await vi.waitFor(() => expect(running()).toEqual(["a", "c"]), 10_000);
  threads[0].answer();
  threads[2].answer();
  expect(await Promise.all(answers)).toEqual(["a", "b", "a", "c"]);
});

test("a what-if blocks no view, and ends when its caller leaves", async () => {
  const { threads, ask, running } = pool({ whatIfs: 1, openLogs: 1 });
  const caller = new AbortController();
  const whatIf = ask("a", "whatIf", caller.signal);
  expect(await ask("a", "whatIf")).toBe("Busy");
  const view = ask("a");
  threads[1].answer();
  expect(await view).toBe("a");
  caller.abort();
  await whatIf;
  void ask("b", "whatIf");
  expect(running()).toEqual(["a", "b"]);
});

test("trials of waste keep a thread of their own, which gives way to a what-if", async () => {
  const { threads, ask, running } = pool({ whatIfs: 1, openLogs: 1, waitingRequests: 2 });
  const wastes = [ask("a", "waste"), ask("a", "waste")];
  const view = ask("a");
  threads[1].answer();
  expect(await view).toBe("a");
  threads[0].answer();
  const whatIf = ask("b", "whatIf");
  expect([await Promise.all(wastes), await ask("a", "waste"), running()]).toEqual([["a", "Busy"], "Busy", ["a", "b"]]);
  threads[2].answer();
  expect(await whatIf).toBe("b");
  void ask("a", "waste");
  expect(running()).toEqual(["a", "a"]);
});

test("a thread that overruns, fails or idles is ended, and the next request gets a new one", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { threads, ask, running } = pool({});
  const stuck = ask("a");
  await vi.advanceTimersByTimeAsync(LIMITS.requestSeconds * 1000);
  expect([await stuck, running()]).toEqual(["Unavailable", []]);
  const crashed = ask("a");
  threads[1].crash(new Error("out of memory"));
  expect(await crashed).toBe("Unavailable");
  const answered = ask("a");
  threads[2].answer();
  expect([await answered, running()]).toEqual(["a", ["a"]]);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(running()).toEqual([]);
});

test("a stream tells each change, and streams and bodies have limits", async () => {
  const server = await serving([await logsOf("shop")], { limits: { streams: 1, bodyBytes: 1000 } });
  expect((await server.get("/api/stream?selector=a%20b")).status).toBe(400);
  const response = await fetch(`${server.url}/api/stream`);
  expect(response.headers.get("content-type")).toContain("text/event-stream");
  expect(await server.get("/api/stream")).toMatchObject({ status: 429, headers: { "retry-after": "2" } });
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    if (text === "") await server.freeze(PROOF);
    if ((text += chunk).includes("Sale") && text.endsWith("\n\n")) break;
  }
  const events = Array.from(text.matchAll(/^event: status\ndata: (.*)$/gm), ([, data]) => JSON.parse(data));
  expect([events[0].freezes.length, events.at(-1).freezes.length]).toEqual([0, 1]);
  await vi.waitFor(async () => expect((await server.get("/metrics")).body).toContain("kerf_hub_streams 0"), 10_000);

  const large = await server.call("POST", "/api/freezes", { headers: PROOF, body: { reason: "x".repeat(1000) } });
  expect(large).toMatchObject({ status: 413, body: { error: "TooLarge" } });
});
