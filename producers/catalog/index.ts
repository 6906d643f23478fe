export { builtInCatalog } from "./built-in.ts";
export { fetchCatalog } from "./fetch.ts";
export { pollCatalog } from "./poll.ts";
