import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from "js-yaml";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { MAX_ALIASED_VALUES, MAX_DEPTH, MAX_YAML_PIECE_CHARACTERS, MIB } from "./limits.ts";
import { lineAt } from "./lines.ts";

const schema = CORE_SCHEMA.withTags(mergeTag);
/** A document up to this size is parsed whole, so that its aliases reach across items. */
const WHOLE_CHARACTERS = 4 * MIB;
const PIECE_CHARACTERS = MIB / 4;

/** How many values there would be with every alias written out. */
function expandedSize(value: unknown, sizes: Map<object, number>, depth: number): number {
  if (typeof value !== "object" || value === null) return 1;
  if (depth > MAX_DEPTH) throw new InputError(`its aliases nest deeper than the limit of ${MAX_DEPTH} levels`);
  let size = sizes.get(value);
  if (size === undefined) {
    size = Object.values(value).reduce<number>((sum, child) => sum + expandedSize(child, sizes, depth + 1), 1);
    sizes.set(value, size);
  }
  return size;
}

function yamlError(error: unknown, firstLine: number): InputError {
  if (!(error instanceof YAMLException)) return new InputError(`is not valid YAML: ${messageOf(error)}`);
  const place = error.mark ? `line ${firstLine + error.mark.line}: ` : "";
  if (/maxDepth/.test(error.reason))
    return new InputError(`${place}is nested deeper than the limit of ${MAX_DEPTH} levels`);
  const hint = /duplicate/.test(error.reason) ? "; dumps joined in one file need a line of --- between them" : "";
  return new InputError(`${place}is not valid YAML, or is cut off: ${error.reason}${hint}`);
}

function load(text: string, start: number, end: number): unknown[] {
  if (end - start > MAX_YAML_PIECE_CHARACTERS)
    throw new InputError(
      `line ${lineAt(text, start)}: YAML that is not laid out as kubectl's is limited to ${MAX_YAML_PIECE_CHARACTERS / MIB} MiB; save it as JSON`,
    );
  const piece = text.slice(start, end);
  let documents: unknown[];
  try {
    documents = loadAll(piece, { schema, maxDepth: MAX_DEPTH });
  } catch (error) {
    throw yamlError(error, lineAt(text, start));
  }
  if (piece.includes("&") && expandedSize(documents, new Map(), 0) > piece.length + MAX_ALIASED_VALUES)
    throw new InputError(`its aliases expand past the limit of ${MAX_ALIASED_VALUES} values`);
  return documents;
}

/** Where `pattern`, which is global, next matches from `from` on, else `end`. */
function find(text: string, pattern: RegExp, from: number, end: number): number {
  pattern.lastIndex = from;
  return Math.min(pattern.exec(text)?.index ?? end, end);
}

/** A large list as kubectl lays it out becomes a series of short ones. */
function* piecesOfDocument(text: string, start: number, end: number): Generator {
  const itemsKey = end - start > WHOLE_CHARACTERS ? find(text, /^items:\r?\n- /gm, start, end) : end;
  if (itemsKey === end) {
    yield* load(text, start, end);
    return;
  }
  const first = text.indexOf("\n", itemsKey) + 1;
  const last = find(text, /(?<=\n)[^\s#-]/g, first, end);
  const [head] = load(text, start, itemsKey);
  const [tail] = load(text, last, end);
  const envelope = { ...(isMapping(head) && head), ...(isMapping(tail) && tail) };
  for (let from = first, to; from < last; from = to) {
    to = find(text, /(?<=\n)- /g, from + PIECE_CHARACTERS, last);
    yield { ...envelope, items: load(text, from, to)[0] };
  }
}

export function* yamlDocuments(text: string): Generator {
  for (let from = 0, to; from < text.length; from = to) {
    to = text.length > WHOLE_CHARACTERS ? find(text, /(?<=\n)---\s/g, from + 1, text.length) : text.length;
    yield* piecesOfDocument(text, from, to);
  }
}
