import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isExport, logFolders } from "../../log/embedded/discover.ts";
import { ifPresent } from "../../log/embedded/files.ts";
import { brokersOf, urlOf } from "../../log/kafka/address.ts";
import { InputError } from "../../schemas/errors.ts";

/** `kafka` and `folder` are where writers may report. A `dump` is a folder of manifests. */
export interface Place {
  kind: "kafka" | "folder" | "file" | "dump";
  location: string;
}

export const exportsIn = async (folder: string): Promise<string[]> =>
  (await readdir(folder)).filter((name) => /\.ndjson(\.gz)?$/.test(name)).map((name) => join(folder, name));

/** Those in the subfolders of a log's folder, where the demo keeps its other clusters. */
export async function logsWithin(folder: string): Promise<string[]> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const found = await Promise.all(paths.map((path) => logFolders(path).catch(() => [])));
  return found.flat().filter((path) => paths.includes(path));
}

export const isDump = async ({ kind, location }: Place): Promise<boolean> =>
  kind === "dump" || (kind === "file" && !(await isExport(location).catch(() => false)));

async function placeOf(source: string): Promise<Place> {
  const brokers = brokersOf(source);
  if (brokers) return { kind: "kafka", location: urlOf(brokers) };
  const found = await ifPresent(stat(source));
  if (!found) throw new InputError(`There is no file or folder ${source}`);
  const location = resolve(source);
  if (!found.isDirectory()) return { kind: "file", location };
  const hasLogs = (await logFolders(location)).length + (await exportsIn(location)).length > 0;
  const hasManifests = (await readdir(location)).some((name) => /\.(ya?ml|json)$/i.test(name));
  return { kind: hasManifests && !hasLogs ? "dump" : "folder", location };
}

export async function placesOf(sources: readonly string[]): Promise<Place[]> {
  if (sources.length === 0) throw new InputError("A hub needs a source: a folder of logs, or kafka://host:port");
  const places = await Promise.all(sources.map(placeOf));
  return [...new Map(places.map((place) => [place.location, place])).values()];
}
