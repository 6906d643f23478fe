import { build } from "esbuild";
import { readdirSync, readFileSync } from "node:fs";
import { chmod, writeFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { FOR_NODE } from "./modules.mjs";

/** These load their own files by path, or are patched through `require`, so they stay in node_modules. */
const UNBUNDLED = ["kafkajs", "fastify", "fastify-*", "@fastify/*", "proxy-agent"];

/** Every module keeps the URL of its own file in dist/, so it finds its neighbours whether it is bundled or not. */
export const keepingModuleUrls = (root) => ({
  name: "module-urls",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const compiled = `../${relative(root, path).replaceAll(sep, "/").replace(/\.ts$/, ".js")}`;
      const url = `new URL(${JSON.stringify(compiled)}, import.meta.url).href`;
      // esbuild asks for hundreds of files at once, which may be more than a process may hold open.
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url), loader: "ts" };
    });
  },
});

/** zod's translations are half its size, and every command would load them. */
export const englishOnly = {
  name: "english-only",
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export { default as en } from "./en.js";' }));
  },
};

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)(\.|-|$)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8"));
  return [`===== ${name} ${version} (${license}) =====`, ...texts].join("\n\n");
}

/**
 * Replaces dist/cli/main.js with a bundle, which starts much sooner than hundreds of modules do. Each command's code
 * is a chunk of its own. Nothing is minified, so stack traces keep their names.
 */
export async function bundleCli(root) {
  const { metafile } = await build({
    ...FOR_NODE,
    absWorkingDir: root,
    entryPoints: { "cli/main": "cli/main.ts" },
    outdir: "dist",
    chunkNames: "bundle/[name]-[hash]",
    bundle: true,
    splitting: true,
    // Of the AWS SDK's ES modules, only the calls that Kerf makes are kept.
    mainFields: ["module", "main"],
    external: UNBUNDLED,
    // For the CommonJS packages in it.
    banner: {
      js: 'import { createRequire as $require } from "node:module"; const require = $require(import.meta.url);',
    },
    plugins: [keepingModuleUrls(root), englishOnly],
    metafile: true,
  });
  await chmod(join(root, "dist/cli/main.js"), 0o755);

  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  const licences = [...new Set(packages)].sort().map((folder) => licenceOf(join(root, folder)));
  await writeFile(join(root, "dist/bundle/LICENSES.txt"), licences.join("\n\n"));
}
