import { parseChunked } from "@discoveryjs/json-ext";
import { InputError } from "../../schemas/errors.ts";
import { isMapping } from "../../schemas/kube/fields.ts";
import { KeyMask } from "./json-keys.ts";
import { notJson } from "./json.ts";
import { MAX_DEPTH, MAX_PIECE_CHARACTERS, MAX_TEXT_BYTES, MIB, tooDeep } from "./limits.ts";
import { lineAt } from "./lines.ts";
import { ItemTaker } from "./lists.ts";

const TOO_LARGE = `in a file over ${MAX_TEXT_BYTES / MIB} MiB, JSON other than a list of objects with their kinds is limited to ${MAX_PIECE_CHARACTERS / MIB} MiB`;

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(levels - 1, item));
  for (const key in value) if (isDeeperThan(levels - 1, (value as Record<string, unknown>)[key])) return true;
  return false;
}

/** As `jsonDocuments`, for a text too long to hold. A list's items come as they are read, and the list at its end. */
export async function streamJson(chunks: AsyncIterable<string>, onDocument: (value: unknown) => void): Promise<void> {
  const current = { text: "", offset: 0, line: 1, isLast: false };
  const open = { taker: new ItemTaker(), exists: false, sinceOffset: 0 };
  const mask = new KeyMask();
  let finished: unknown;

  function checkDepth(value: unknown, levelsAbove: number): void {
    if (isDeeperThan(MAX_DEPTH - levelsAbove, value)) throw tooDeep(current.line);
  }

  function handOn(value: unknown, levelsAbove: number): void {
    checkDepth(value, levelsAbove);
    onDocument(mask.lift(value));
    open.sinceOffset = current.offset;
  }

  function takeItems(root: unknown): void {
    const [list, items] = isMapping(root) ? [root, root.items] : [{}, root];
    if (!Array.isArray(items)) return checkDepth(root, 0);
    // The last item may be unfinished.
    const taken = open.taker.take(list, items, items.length - 1);
    const levelsAbove = items === root ? 0 : 1;
    if (taken.length > 0) handOn(taken, levelsAbove);
    checkDepth(items.slice(-1), levelsAbove);
  }

  async function* tracked(): AsyncGenerator<string> {
    for await (const text of mask.apply(chunks)) {
      current.line += lineAt(current.text, Infinity) - 1;
      current.offset += current.text.length;
      current.text = text;
      if (current.offset - open.sinceOffset > MAX_PIECE_CHARACTERS)
        throw new InputError(`line ${current.line}: ${TOO_LARGE}`);
      yield text;
    }
    current.isLast = true;
  }

  const cutOff = new InputError("is cut off, or lacks a quote or bracket: its JSON never ends");
  try {
    await parseChunked(tracked(), {
      mode: "jsonl",
      onRootValue(value: unknown) {
        handOn((finished = value), 0);
        open.taker = new ItemTaker();
      },
      onChunk(_parsed, _chunk, _pending, state) {
        const root: unknown = state.currentRootValue;
        open.exists = root !== finished;
        if (open.exists) takeItems(root);
      },
    });
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    if (current.isLast) throw cutOff;
    throw notJson(error, (position) => current.line + lineAt(current.text, position - current.offset) - 1);
  }
  if (open.exists) throw cutOff;
}
