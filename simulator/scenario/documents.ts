import { isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, type Document } from "yaml";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { fieldOf } from "../../schemas/problem.ts";
import type { Path } from "./scenario.ts";

const MOST_MIB = 4;
const MOST_ALIASES = 10_000;

export interface Located {
  value: unknown;
  /** The file, line and field. For a field that is missing, the line is that of the nearest one around it. */
  placeOf: (path: Path) => string;
}

function offsetOf({ contents }: Document, path: Path): number {
  let node: unknown = contents;
  let offset = contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    offset = (isNode(start) ? start.range?.[0] : undefined) ?? offset;
  }
  return offset;
}

/** The documents of a YAML file that are not empty. */
export function locatedDocuments(text: string, file: string): Located[] {
  if (text.length > MOST_MIB * 2 ** 20)
    throw new InputError(`${file}: is larger than the limit of ${MOST_MIB} MiB; give a cluster's objects as its dump`);
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => `${file}: line ${lineCounter.linePos(offset).line}`;
  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false, logLevel: "error" });
  return documents.flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new InputError(`${lineAt(error.pos[0])}: is not valid YAML: ${error.message}`);
    const placeOf = (path: Path) => [lineAt(offsetOf(document, path)), fieldOf(path)].filter(Boolean).join(": ");
    try {
      const value: unknown = document.toJS({ maxAliasCount: MOST_ALIASES });
      // An alias within its own anchor makes a value without end, which this refuses.
      return value === null ? [] : [{ value: JSON.parse(JSON.stringify(value)) as unknown, placeOf }];
    } catch (cause) {
      throw new InputError(`${placeOf([])}: is not valid YAML: ${messageOf(cause).split("\n")[0] ?? ""}`);
    }
  });
}
