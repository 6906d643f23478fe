import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { settledPlanOf } from "../analysis/settle.ts";
import { withMoment, type SourceOptions } from "../analysis/source.ts";
import { isLog } from "../log/open.ts";
import { readText } from "../producers/dump/files.ts";
import { InputError } from "../schemas/errors.ts";
import { readRawDump } from "../simulator/simulate.ts";
import { progressBar } from "./progress.ts";
import type { Terminal } from "./terminal.ts";

/** The dump is read twice, as Kerf sees it and whole, so standard input has to wait in a file. */
async function withFiles<T>(sources: string[], use: (paths: string[]) => Promise<T>): Promise<T> {
  if (!sources.includes("-")) return use(sources);
  const text = await readText({ path: "-", name: "standard input" });
  const folder = await mkdtemp(join(tmpdir(), "kerf-"));
  const path = join(folder, "standard-input");
  try {
    await writeFile(path, text);
    return await use(sources.map((source) => (source === "-" ? path : source)));
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message.replace(path, "standard input")) : error;
  } finally {
    await rm(folder, { recursive: true });
  }
}

export async function settle(terminal: Terminal, sources: string[], options: SourceOptions) {
  for (const source of sources) {
    if (source === "-" || !(await isLog(source))) continue;
    throw new InputError(
      `--settle needs a dump, and ${source} is a log, which lacks the manifests that a simulation runs`,
    );
  }
  return withFiles(sources, (paths) =>
    withMoment(paths, options, async ({ state }) => {
      const { objects } = await readRawDump(paths);
      return settledPlanOf(state, objects, progressBar(terminal)).finally(() => terminal.status(""));
    }),
  );
}
