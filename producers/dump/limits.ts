import { InputError } from "../../schemas/errors.ts";

export const MIB = 1024 * 1024;

/** Of one file, before and after gunzip. */
export const MAX_FILE_BYTES = 8192 * MIB;
/** Of a file that is read as one text. A string in Node ends just short of 512 MiB. */
export const MAX_TEXT_BYTES = 500 * MIB;
/** Of what is parsed in one go where a file is parsed in pieces. It takes many times its size in memory. */
export const MAX_PIECE_CHARACTERS = 32 * MIB;
export const MAX_DEPTH = 200;
/** How many values the aliases of a YAML document may add to it. */
export const MAX_ALIASED_VALUES = 5_000_000;

export const tooDeep = (line: number): InputError =>
  new InputError(`line ${line}: is nested deeper than the limit of ${MAX_DEPTH} levels`);
