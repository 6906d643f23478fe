import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { readFileSync } from "node:fs";

/** A mistake in the command line, or in a file that it names. */
export class InputError extends Error {}

/** Reads UTF-8, with or without a byte-order mark, or UTF-16. */
export function readText(path) {
  try {
    return legacyHookDecode(readFileSync(path));
  } catch (error) {
    throw new InputError(`${path} cannot be read (${error.code}).`);
  }
}

/** Undefined for anything but a whole or decimal number with no sign. */
export const numberIn = (text) => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined);
