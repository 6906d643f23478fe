import { expect, test } from "vitest";
import { json, kerf, scratch } from "./support.ts";

test("the demo tells its story, and each command that it suggests works", async () => {
  const log = scratch("log");
  const { status, stdout, stderr } = await kerf(["demo", "--log", log, "--speed", "1000000", "--duration", "2m"]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(
    /http:\/\/127\.0\.0\.1:\d+[^]*search +The kubelet of \S+ died[^]*shop +Kerf +Plan \S+ has ended[^]*The end/,
  );
  const commands = Array.from(stdout.matchAll(/^ {2}kerf (.+?) +#/gm), ([, words]) => words.split(" "));
  expect(commands.map(([verb]) => verb)).toEqual(expect.arrayContaining(["explain", "log", "replay"]));
  for (const command of commands) expect((await kerf(command)).status).toBe(0);

  const [, ...source] = commands.at(-1);
  const { plan } = await json(...commands.at(-3));
  for (const name of [plan.remove[0], plan.moves[0].pod, ...plan.launch.map(({ nodeClaim }) => nodeClaim)])
    expect((await json("explain", name, ...source)).plan).toEqual(plan);
  expect(await kerf(["demo", "--log", log])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already holds"),
  });
}, 180_000);
