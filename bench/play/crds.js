import { loadAll } from "js-yaml";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CRDS } from "../../test/e2e/support/chart.ts";
import { InputError, readText } from "./input.js";

const NEEDED = ["NodePool", "NodeClaim", "EC2NodeClass"];

function yamlFilesIn(dir) {
  try {
    return readdirSync(dir).flatMap((file) => (/\.ya?ml$/.test(file) ? join(dir, file) : []));
  } catch (error) {
    throw new InputError(`--crds ${dir} cannot be read as a folder (${error.code}).`);
  }
}

function objectsIn(path) {
  const text = readText(path);
  try {
    return loadAll(text).flatMap((document) => document?.items ?? document ?? []);
  } catch (error) {
    throw new InputError(`${path} is not YAML: ${error.message}`);
  }
}

/** The CustomResourceDefinitions in a folder, or else those of Kerf's chart. */
export function readCrds(dir) {
  if (dir === undefined) return CRDS;
  const crds = yamlFilesIn(dir)
    .flatMap(objectsIn)
    .filter((object) => object?.kind === "CustomResourceDefinition");
  const missing = NEEDED.filter((kind) => !crds.some(({ spec }) => spec?.names?.kind === kind));
  if (missing.length > 0) throw new InputError(`--crds ${dir} has no definition of ${missing.join(" or ")}.`);
  return crds;
}
