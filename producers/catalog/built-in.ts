import { readFile } from "node:fs/promises";
import type { Catalog } from "../../schemas/objects/catalog.ts";

let loaded: Promise<Catalog> | undefined;

/** Every type in any zone, at estimated prices. The file is checked when it is made and by a test, not on each load. */
export function builtInCatalog(): Promise<Catalog> {
  const file = new URL("./built-in.json", import.meta.url);
  return (loaded ??= readFile(file, "utf8").then((text) => JSON.parse(text) as Catalog));
}
