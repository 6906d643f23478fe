/** Runs the commands in the manual's `console` blocks. With `--update` it rewrites their output. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kerf, scratch } from "./cli/support.ts";

/** What each page's commands must print, since its text says that they do. */
const CLAIMS = {
  "docs/start/first-steps.md": /would save \$[^]*Ready is Unknown[^]*is terminated[^]*ForceOutPod default\/db-0/,
  "docs/how-to/commitment.md": /In all +(\$[\d.]+) +\1\n/,
  "docs/how-to/gpus.md": /Launched .* g\d.*[^]*: Empty[^]*09:00:40 .*DCGM[^]*09:10:40 +Removing .*: Unhealthy/,
  "docs/how-to/lone-replica.md": /5 at the end.*\n +Evictions +15;.*\n(?! +Outages)[^]*the successor of/,
  "docs/how-to/spot.md": /reclaiming[^]*Launched[^]*is ready[^]*Evicted/,
  "docs/how-to/stop-churn.md": /a month more[^]*Evictions .* -\d/,
  "docs/how-to/try-beside-karpenter.md": /Launches +\d +\d +50\b/,
  "docs/how-to/why-a-node-stays.md": /resetting the clock[^]*kerf.dev\/resets-clock/,
};

const FILTERS = {
  head: (lines, option) => lines.slice(0, -Number(option)),
  tail: (lines, option) => lines.slice(Number(option)),
  grep: (lines, option) => lines.filter((line) => new RegExp(/^-E '(.*)'$/.exec(option)[1]).test(line)),
};

async function outputOf(command, folder) {
  const [, words, filter, option] = /^\$ kerf (.*?)(?: \| (\w+) (.*))?$/.exec(command);
  const args = words.split(" ").map((word) => (/^\w+-log$/.test(word) ? join(folder, word) : word));
  const { status, stdout, stderr } = await kerf(args);
  expect({ command, status, stderr }).toEqual({ command, status: 0, stderr: "" });
  const lines = stdout.replaceAll(`${folder}/`, "").trimEnd().split("\n");
  return filter ? FILTERS[filter](lines, option) : lines;
}

const pages = ["docs/start", "docs/how-to"]
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`))
  .filter((page) => readFileSync(page, "utf8").includes("```console"));

test("each page with commands to run has its claim", () => {
  expect(pages.toSorted()).toEqual(Object.keys(CLAIMS).sort());
});

test.each(pages)("%s shows what its commands print", { timeout: 300_000 }, async (page) => {
  const folder = scratch("logs");
  let [text, printed] = [readFileSync(page, "utf8"), ""];
  for (const [block, indent] of [...text.matchAll(/^( *)```console\n[^]*?```$/gm)]) {
    const lines = ["```console"];
    for (const command of block.match(/(?<=^ *)\$ kerf .*/gm)) {
      const output = await outputOf(command, folder);
      lines.push(command, ...output);
      printed += `${output.join("\n")}\n`;
    }
    text = text.replace(block, () => [...lines, "```"].map((line) => line && indent + line).join("\n"));
  }
  expect(printed).toMatch(CLAIMS[page]);
  await expect(text).toMatchFileSnapshot(`../${page}`);
});
