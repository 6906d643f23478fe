import { expect, onTestFinished, test, vi } from "vitest";
import { openHub } from "../../hub/open.ts";
import { json, kerf, scratch } from "./support.ts";

test("the demo tells its story and ends, each command that it suggests works, and a hub shows its logs", async () => {
  const log = scratch("log");
  let readiness;
  const onOutput = (chunk) => {
    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(chunk) ?? [];
    if (url) readiness ??= fetch(`${url}/readyz`).then((response) => response.json());
  };
  const { status, stdout, stderr } = await kerf(["demo", "--log", log, "--speed", "1000000"], { onOutput });
  expect([status, stderr, await readiness]).toEqual([0, "", { ready: true, role: "writer", problems: {} }]);
  expect(stdout).toMatch(
    /http:\/\/127\.0\.0\.1:\d+[^]*search +The kubelet of \S+ died[^]*shop +Kerf +Plan \S+ has ended[^]*The end/,
  );
  const commands = Array.from(stdout.matchAll(/^ {2}kerf (.+?) +#/gm), ([, words]) => words.split(" "));
  expect(commands.map(([verb]) => verb)).toEqual(["explain", "explain", "log", "replay"]);
  expect(commands.at(-1)).toEqual(["replay", log]);
  for (const command of commands) expect((await kerf(command)).status).toBe(0);
  expect((await kerf(["replay", log, "--cluster", "search"])).status).toBe(0);

  const { plan } = await json(...commands[1]);
  for (const name of [plan.remove[0], plan.moves[0].pod, ...plan.launch.map(({ nodeClaim }) => nodeClaim)])
    expect((await json("explain", name, log)).plan).toEqual(plan);
  expect(await kerf(["demo", "--log", log])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already holds"),
  });

  const hub = await openHub({ sources: [log], warn() {} });
  onTestFinished(() => hub.close());
  const rows = () => hub.status().clusters.map(({ name, freshness }) => `${name} ${freshness}`);
  const recorded = ["batch", "search", "shop", "staging"].map((name) => `${name} recorded`);
  await vi.waitFor(() => expect(rows()).toEqual(recorded), { timeout: 60_000 });
}, 180_000);

test("as JSON, the demo gives its address and then each event", async () => {
  const log = scratch("json-log");
  const { stdout } = await kerf(["demo", "--log", log, "--speed", "1000000", "--duration", "1m", "-o", "json"]);
  const [first, ...events] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(first).toEqual({ url: expect.stringMatching(/^http:/), log });
  expect(events).toContainEqual({ at: expect.any(String), cluster: "shop", by: "kerf", message: expect.any(String) });
});
