import { loadAll } from "js-yaml";
import { readText } from "../producers/dump/files.ts";
import { oddSpaceHint } from "../producers/dump/lines.ts";
import { Config } from "../schemas/config.ts";
import { InputError, messageOf } from "../schemas/errors.ts";
import { problemOf } from "../schemas/problem.ts";

function parseYaml(path: string, text: string): unknown {
  try {
    // A file of only comments has no document, which `load` refuses.
    const [document, ...others] = loadAll(text).filter((each) => each !== null);
    if (others.length > 0) throw new Error("holds several YAML documents, but a config is one");
    return document;
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error).split("\n")[0] ?? ""}${oddSpaceHint(text)}`);
  }
}

/** Reads a config file in YAML or JSON, or gives the defaults. */
export async function readConfig(path: string | undefined): Promise<Config> {
  const raw = path === undefined ? {} : parseYaml(path, await readText({ path, name: path }));
  const parsed = Config.safeParse(raw ?? {}, { reportInput: true });
  if (parsed.success) return parsed.data;
  const { field, message } = problemOf(parsed.error);
  throw new InputError([path, field, message].filter(Boolean).join(": "));
}

export function parseListen(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) {
    throw new InputError(`--listen: ${JSON.stringify(text)} is not HOST:PORT, such as 127.0.0.1:8080`);
  }
  return { host: bracketed ?? (plain || "127.0.0.1"), port: Number(port) };
}
