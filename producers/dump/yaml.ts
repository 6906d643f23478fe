import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from "js-yaml";
import { InputError, messageOf } from "../../schemas/errors.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { MAX_ALIASED_VALUES, MAX_DEPTH, MAX_PIECE_CHARACTERS, MIB, tooDeep } from "./limits.ts";
import { oddSpaceHint } from "./lines.ts";
import { ItemTaker } from "./lists.ts";
import { TextWindow } from "./text-window.ts";

export const YAML_SCHEMA = CORE_SCHEMA.withTags(mergeTag);
/** A document up to this size is parsed whole, so that its aliases reach across items. */
const WHOLE_CHARACTERS = 4 * MIB;
const PIECE_CHARACTERS = MIB / 4;

const NEXT_DOCUMENT = /(?<![^\n])---\s/g;
const ITEMS_KEY = /(?<![^\n])items:\r?\n- /g;
const NEXT_ITEM = /(?<=\n)- /g;
const AFTER_ITEMS = /(?<![^\n])([^\s#-]|---\s)/g;
const JOINED = "dumps joined in one file need a line of --- between them";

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

/** Refuses a value whose aliases make it far larger than its text, or endless. */
export function checkAliases(value: unknown, characters: number): void {
  if (expandedSize(value, new Map(), 0) > characters + MAX_ALIASED_VALUES)
    throw new InputError(`its aliases expand past the limit of ${MAX_ALIASED_VALUES} values`);
}

function yamlError(error: unknown, text: string, firstLine: number): InputError {
  if (!(error instanceof YAMLException)) return new InputError(`is not valid YAML: ${messageOf(error)}`);
  const place = error.mark ? `line ${firstLine + error.mark.line}: ` : "";
  if (/maxDepth/.test(error.reason)) return tooDeep(firstLine + (error.mark?.line ?? 0));
  const hint = /duplicate/.test(error.reason) ? `; ${JOINED}` : oddSpaceHint(text, firstLine);
  return new InputError(`${place}is not valid YAML, or is cut off: ${error.reason}${hint}`);
}

/** Takes the text up to `end`, and parses it. */
function load(text: TextWindow, end: number): unknown[] {
  const { line } = text;
  if (end > MAX_PIECE_CHARACTERS)
    throw new InputError(
      `line ${line}: YAML that is not laid out as kubectl's is limited to ${MAX_PIECE_CHARACTERS / MIB} MiB; save it as JSON`,
    );
  const piece = text.take(end);
  let documents: unknown[];
  try {
    documents = loadAll(piece, { schema: YAML_SCHEMA, maxDepth: MAX_DEPTH });
  } catch (error) {
    throw yamlError(error, piece, line);
  }
  if (piece.includes("&")) checkAliases(documents, piece.length);
  return documents;
}

const mappingIn = ([document]: unknown[]) => (isMapping(document) ? document : {});

/** A large list as kubectl lays it out: its items as they are read, and then the list. */
async function* piecesOfList(text: TextWindow, itemsKey: number): AsyncGenerator {
  const head = mappingIn(load(text, itemsKey));
  text.take(text.find(NEXT_ITEM));
  const items: unknown[] = [];
  const taker = new ItemTaker();
  for (let end; (await text.fill()) && (end = text.find(AFTER_ITEMS, 0, text.find(NEXT_ITEM, PIECE_CHARACTERS))) > 0;) {
    // Without a copy, each name that is kept would keep the whole text in memory.
    for (const item of structuredClone(load(text, end)).flat()) items.push(item);
    yield taker.take(head, items, items.length);
  }
  const { line } = text;
  const tail = mappingIn(load(text, text.find(NEXT_DOCUMENT)));
  if ("items" in tail) throw new InputError(`line ${line}: has a second list of items; ${JOINED}`);
  yield { ...head, ...tail, items };
}

export async function* yamlDocuments(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator {
  const text = new TextWindow(chunks, MAX_PIECE_CHARACTERS + MIB);
  while (await text.fill()) {
    const end = text.length > WHOLE_CHARACTERS ? text.find(NEXT_DOCUMENT, 1) : text.length;
    const itemsKey = end > WHOLE_CHARACTERS ? text.find(ITEMS_KEY, 0, end) : end;
    yield* itemsKey < end ? piecesOfList(text, itemsKey) : load(text, end);
  }
}
