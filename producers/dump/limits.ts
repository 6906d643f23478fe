export const MIB = 1024 * 1024;

/** Of one file, before and after gunzip. A string in Node ends just short of 512 MiB. */
export const MAX_FILE_BYTES = 500 * MIB;
/** Of YAML parsed in one go, which takes many times its size in memory. Larger files are parsed in pieces. */
export const MAX_YAML_PIECE_CHARACTERS = 32 * MIB;
export const MAX_DEPTH = 200;
/** How many values the aliases of a YAML document may add to it. */
export const MAX_ALIASED_VALUES = 5_000_000;
