import { mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { sell } from "../../test/e2e/support/catalog.ts";
import { readArguments, USAGE } from "./arguments.js";
import { readCrds } from "./crds.js";
import { InputError } from "./input.js";
import { readShapes } from "./prices.js";
import { Stage } from "./stage.js";

function emptyFolder(out) {
  if (out === undefined) return mkdtempSync(join(tmpdir(), "kerf-play-"));
  try {
    mkdirSync(out, { recursive: true });
  } catch (error) {
    throw new InputError(`--out ${out} cannot be made a folder (${error.code}).`);
  }
  if (readdirSync(out).length > 0) throw new InputError(`--out ${out} is not empty.`);
  return resolve(out);
}

async function play({ name, scenario, settings, command, ...files }) {
  // Every file is read before anything starts, so that a bad one costs no time.
  sell(readShapes(files.prices));
  const crds = readCrds(files.crds);
  const prepared = scenario.prepare?.(settings);
  const dir = emptyFolder(files.out);
  console.error(`The logs, dumps and kubeconfig of this run are in ${dir}`);

  const stage = await Stage.start({ dir, command, crds, settings });
  let result;
  try {
    const outcome = await Promise.race([scenario.play(stage, settings, prepared), stage.failure]);
    result = { scenario: name, ...outcome, ...stage.meter.figures(), ...stage.controller.usage(), settings };
    await stage.dump("after");
  } finally {
    await stage.stop();
  }
  const line = JSON.stringify(result);
  writeFileSync(join(dir, "result.json"), `${line}\n`);
  return line;
}

/** Gives the exit status: 2 for bad input, and 1 for a run whose figures would mean nothing. */
export async function main(args) {
  try {
    const request = readArguments(args);
    console.log(request.help ? USAGE : await play(request));
    return 0;
  } catch (error) {
    console.error(error.message);
    for (const cause of error.errors ?? [error.cause]) if (cause) console.error(cause.message);
    return error instanceof InputError ? 2 : 1;
  }
}
