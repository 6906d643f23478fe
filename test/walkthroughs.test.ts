import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { kerf, scratch } from "./cli/support.ts";

const PAGE = "docs/walkthroughs.md";

/** What each case must show, however the page is rewritten. */
const CAUSES = {
  "The idle node": [/Jobs default\/tick-\* land every 30s/, /idle taint/],
  "The surplus after a burst": [/Launches +\d +\d +50\b/],
  "The spike that never shrinks": [/34 +Nodes that could be repacked now/, /CPU cores .*█.*[▁▂▃] /],
  "The dead kubelet": [/Ready is Unknown[^]*is terminated[^]*ForceOutPod default\/db-0/],
  "The flapping GPU": [/failing since 09:00:40 \(DCGMHealthCode101 and DCGMHealthCode4\)/],
};

async function transcriptOf(command, folder) {
  const [, words, lines] = /^\$ kerf (.*?)(?: \| head -(\d+))?$/.exec(command);
  const args = words.split(" ").map((word) => (/^\w+-log$/.test(word) ? join(folder, word) : word));
  const { status, stdout, stderr } = await kerf(args);
  expect({ command, status, stderr }).toEqual({ command, status: 0, stderr: "" });
  const shown = stdout.replaceAll(`${folder}/`, "").split("\n", lines ? Number(lines) : undefined);
  return `${command}\n${shown.join("\n").trimEnd()}\n`;
}

test("the walk-throughs show what their commands print, and reach each cause in three", async () => {
  const folder = scratch("logs");
  const [opening, ...cases] = readFileSync(PAGE, "utf8").split(/^(?=## )/m);
  expect(cases.map((text) => /^## (.*)/.exec(text)[1])).toEqual(Object.keys(CAUSES));
  let page = opening;
  for (const [index, causes] of Object.values(CAUSES).entries()) {
    expect(cases[index].match(/^\$ /gm).length).toBeLessThanOrEqual(3);
    let printed = "";
    for (const part of cases[index].split(/(?<=^```console\n)|(?=^```$)/m)) {
      const commands = part.match(/^\$ .*/gm) ?? [];
      const transcripts = [];
      for (const command of commands) transcripts.push(await transcriptOf(command, folder));
      printed += transcripts.join("");
      page += commands.length > 0 ? transcripts.join("\n") : part;
    }
    for (const cause of causes) expect(printed).toMatch(cause);
  }
  await expect(page).toMatchFileSnapshot(`../${PAGE}`);
}, 300_000);
