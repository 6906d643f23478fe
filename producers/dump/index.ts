export { observeDump, type Known } from "./observe.ts";
export { readDumps, type Dump, type Warn } from "./read.ts";
