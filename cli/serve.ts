import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Overrides } from "../analysis/dump-events.ts";
import { Access, type AccessFlags } from "../hub/api/access.ts";
import { serveHub } from "../hub/api/serve.ts";
import type { Hub } from "../hub/hub.ts";
import { openHub } from "../hub/open.ts";
import { isDump, placesOf } from "../hub/sources/places.ts";
import { readText } from "../producers/dump/files.ts";
import { parseListen } from "../runtime/config.ts";
import { checkListen } from "../runtime/http.ts";
import { InputError } from "../schemas/errors.ts";
import { sourceOptions, type ReadFlags } from "./flags.ts";
import { hubFlag } from "./fleet/address.ts";
import { untilInterrupted } from "./signals.ts";
import { styled, type Line, type Terminal } from "./terminal.ts";

export interface ServeFlags extends AccessFlags, Pick<ReadFlags, "output" | "prices" | "catalog" | "config"> {
  listen: string;
  log?: string;
}

/** Standard input can be read only once, and a thread reads a dump whenever it opens it. */
async function withInputSaved(sources: readonly string[], use: (sources: readonly string[]) => Promise<void>) {
  if (!sources.includes("-")) return use(sources);
  const folder = await mkdtemp(join(tmpdir(), "kerf-serve-"));
  try {
    const path = join(folder, "standard-input.yaml");
    await writeFile(path, await readText({ path: "-", name: "standard input" }));
    await use(sources.map((source) => (source === "-" ? path : source)));
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** What the other commands would read the dumps under. */
async function overridesFor(terminal: Terminal, sources: readonly string[], flags: ServeFlags): Promise<Overrides> {
  if ((await Promise.all((await placesOf(sources)).map(isDump))).includes(true)) {
    const { prices, catalog, settings, tuning } = await sourceOptions(terminal, flags);
    return { prices, catalog, settings, tuning };
  }
  const idle = (["prices", "catalog", "config"] as const).find((name) => flags[name] !== undefined);
  if (idle) throw new InputError(`--${idle} is for dumps, and no source is one: a log is shown as it was recorded`);
  return {};
}

function greeting(hub: Hub, url: string): Line[] {
  const { role, log } = hub.status().hub;
  return [
    ["The dashboard is at ", styled("bold", url)],
    styled("dim", `Its API is described at ${url}/openapi.json. Try: kerf fleet status${hubFlag(url)}`),
    styled("dim", role === "viewer" ? "It has no fleet log, so it only shows." : `The fleet log is ${log ?? ""}.`),
  ];
}

export async function serve(terminal: Terminal, given: readonly string[], flags: ServeFlags): Promise<void> {
  const { warn } = terminal;
  const listen = parseListen(flags.listen);
  const access = await Access.load(listen.host, flags, terminal.env, warn);
  if (access.whyClosed !== undefined) throw new InputError(`--listen: ${access.whyClosed}`);
  await checkListen(listen);
  await withInputSaved(given, async (sources) => {
    const overrides = await overridesFor(terminal, sources, flags);
    const hub = await openHub({ sources, log: flags.log, overrides, warn });
    try {
      const serving = await serveHub(hub, listen, { server: "hub", access, warn });
      await untilInterrupted(async (signal) => {
        const { url } = serving;
        const greeted = flags.output === "json" ? terminal.jsonLines([{ url }]) : terminal.print(greeting(hub, url));
        await Promise.all([once(signal, "abort"), greeted]);
      }).finally(() => serving.close());
    } finally {
      await hub.close();
    }
  });
}
