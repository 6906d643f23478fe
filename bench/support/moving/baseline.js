// An earlier commit's controller in today's simulated world.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const ROOT = join(import.meta.dirname, "../../..");
const DIST = join(ROOT, "dist");
const CACHE = join(ROOT, "node_modules/.cache/kerf-moving");
/** What the simulator takes from the earlier commit: the controller, its log, its settings and the errors that it knows. */
const EARLIER = /^(runtime\/|log\/|clients\/|schemas\/settings\.js$)/;

function unpack(commit, folder) {
  try {
    const archive = execFileSync("git", ["archive", commit], { cwd: ROOT, maxBuffer: 2 ** 30, stdio: "pipe" });
    execFileSync("tar", ["-x", "-C", folder], { input: archive });
  } catch (cause) {
    throw new Error(`Cannot unpack commit ${commit}. Fetch the whole history, or pass --against none.`, { cause });
  }
}

/** Today's `simulate`, bundled with the commit's controller. */
async function simulatorWith(commit) {
  const folder = mkdtempSync(join(tmpdir(), "kerf-baseline-"));
  // The commit reads its built-in catalogue from beside this file.
  const outfile = join(folder, "producers/catalog/simulate.js");
  const redirect = ({ path, importer, resolveDir }) => {
    if (!importer.startsWith(join(DIST, "simulator"))) return undefined;
    const file = relative(DIST, resolve(resolveDir, path));
    if (file === "simulator/invariants/checker.js") return { path: join(import.meta.dirname, "unchecked.js") };
    return EARLIER.test(file) ? { path: join(folder, file.replace(/\.js$/, ".ts")) } : undefined;
  };
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  unpack(commit, folder);
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  await build({
    ...{ bundle: true, format: "esm", platform: "node", packages: "external", logLevel: "error", outfile },
    entryPoints: [join(DIST, "simulator/simulate.js")],
    plugins: [{ name: "earlier", setup: (bundler) => bundler.onResolve({ filter: /^\./ }, redirect) }],
  });
  return import(pathToFileURL(outfile).href);
}

function worldDigest(catalog) {
  const hash = createHash("sha256").update(JSON.stringify(catalog));
  const files = readdirSync(join(DIST, "simulator"), { recursive: true }).sort();
  for (const file of files.filter((name) => name.endsWith(".js") && !name.startsWith("invariants")))
    hash.update(readFileSync(join(DIST, "simulator", file)));
  return hash.digest("hex");
}

/** Plays a scenario against the commit. Its figures are kept until the scenario, the catalogue or the simulator changes. */
export function baseline(commit, catalog) {
  const world = worldDigest(catalog);
  let simulator;
  return async (scenario, seed) => {
    const key = createHash("sha256").update(JSON.stringify([commit, world, scenario, seed]));
    const file = join(CACHE, `${key.digest("hex")}.json`);
    if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
    const { simulate } = await (simulator ??= simulatorWith(commit));
    const figures = { ...(await simulate({ scenario, seed, catalog })), timeline: undefined };
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(file, JSON.stringify(figures));
    return figures;
  };
}
