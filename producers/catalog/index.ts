export { builtInCatalog } from "./built-in.ts";
export { fetchCatalog } from "./fetch.ts";
export { readCatalogFile, readPricesFile } from "./files.ts";
export { pollCatalog } from "./poll.ts";
