import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { startKafka, type KafkaBroker } from "./support/kafka.ts";
import { eventually, freePort, startProcess } from "./support/processes.ts";

const ROOT = join(import.meta.dirname, "../..");
const dir = mkdtempSync(join(tmpdir(), "kerf-package-"));
// What `npm run` tells its children would tie these installs to the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV$)/.test(name),
  ),
);
const run = async (cwd: string, command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;

/** The working tree, as a clone would have it. */
async function copyOfSource(name: string) {
  const files = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0"))
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(dir, name, file));
  return join(dir, name);
}

async function gitUrl() {
  const repository = await copyOfSource("repository");
  const git = (...args) => run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
  await git("init");
  await git("add", "--all");
  await git("commit", "--no-gpg-sign", "--message", "Kerf");
  return `git+${pathToFileURL(repository)}`;
}

/** It packs the checkout's own build, which saves half a minute. The install from git is what runs `prepare`. */
async function tarball() {
  const source = await copyOfSource("source");
  cpSync(join(ROOT, "dist"), join(source, "dist"), { recursive: true });
  await run(source, "npm", "pkg", "delete", "scripts.prepare");
  return join(source, (await run(source, "npm", "pack", "--silent")).trim());
}

async function install(name: string, spec: Promise<string>) {
  const project = join(dir, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{"type":"module"}');
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await spec);
  return project;
}

let kafka: Promise<KafkaBroker> | undefined;
const projects: Record<string, Promise<string>> = {};
const installedFrom = (origin: string) =>
  (projects[origin] ??= install(`from-${origin}`, origin === "git" ? gitUrl() : tarball()));

afterAll(async () => {
  await Promise.allSettled([kafka?.then((broker) => broker.stop()), ...Object.values(projects)]);
  rmSync(dir, { recursive: true, force: true });
});

test.concurrent.each(["tarball", "git"])(
  "installed from %s, it finds savings, simulates, replays, serves the dashboard and runs its example",
  async (origin) => {
    const project = await installedFrom(origin);
    const kerf = join(project, "node_modules/.bin/kerf");
    const log = origin === "tarball" ? (await (kafka = startKafka(join(dir, "kafka")))).url : join(project, "log");

    const dump = "node_modules/kerf/examples/idle-cluster.yaml";
    const { today, withKerf } = JSON.parse(await run(project, kerf, "savings", dump, "-o", "json"));
    expect(withKerf.perMonth).toBeLessThan(today.perMonth);

    const summary = JSON.parse(await run(project, kerf, "simulate", "spike", "--log", log, "-o", "json"));
    expect(summary).toMatchObject({ violation: null, podsKilled: 0 });
    expect(summary.costPerHour).toBeLessThan(summary.costPerHourAtStart / 2);
    const replayed = JSON.parse(await run(project, kerf, "replay", log, "-o", "json"));
    expect(replayed.decisions).toBeGreaterThan(10);
    expect(replayed.differences).toEqual([]);

    cpSync(join(project, "node_modules/kerf/examples/consume-topic.mjs"), join(project, "consume.mjs"));
    const consumed = await run(project, process.execPath, "consume.mjs", log);
    expect(consumed).toMatch(/removing ip-\S+ \(\w+\); \d+ nodes cost/);
    expect(Number(/\$([\d.]+) an hour\n$/.exec(consumed)[1])).toBeCloseTo(summary.costPerHour, 1);

    const address = `127.0.0.1:${await freePort()}`;
    const hub = startProcess(project, "hub", [kerf, "serve", log, "--listen", address]);
    try {
      const get = async (path) => {
        const response = await fetch(new URL(path, `http://${address}`));
        expect(response.status).toBe(200);
        return response;
      };
      const page = await eventually("the hub serves its page", async () => (await get("/")).text());
      const script = await get(/<script[^>]* src="([^"]+)"/.exec(page)[1]);
      expect(script.headers.get("content-type")).toContain("javascript");
      // A worker thread answers this.
      await eventually("the hub lists the nodes", async () =>
        /ip-10-/.test(await (await get("/api/clusters/simulated")).text()),
      );
    } finally {
      await hub.stop();
    }
  },
  840_000,
);

test.concurrent(
  "the package has its types and JSON Schemas",
  async () => {
    const project = await installedFrom("git");
    const program = `
    import { decide, Folder, openReader } from "kerf";
    const folder = new Folder();
    for await (const records of (await openReader("log")).read())
      for (const record of records) if (record.type === "PodAdded") record.data.shape.priority.toFixed().length.nonsense;
    if (folder.state) decide(folder.state).verdicts[0]?.subject.name.nonsense;
    folder.state?.nodes.get("a")?.cordoned.nonsense;`;
    writeFileSync(join(project, "program.ts"), program);
    const tsc = [join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
    const errors = await run(project, ...tsc, "program.ts").catch((error) => error.stdout);
    expect(errors.match(/error TS.*/g)).toEqual(
      ["number", "string", "boolean"].map(
        (type) => `error TS2339: Property 'nonsense' does not exist on type '${type}'.`,
      ),
    );

    for (const name of ["record", "config", "savings", "scenario"]) {
      const path = await run(project, process.execPath, "-p", `require.resolve("kerf/json-schemas/${name}.json")`);
      expect(JSON.parse(readFileSync(path.trim(), "utf8")).title.toLowerCase()).toContain(name);
    }
  },
  840_000,
);
